#pragma once

#include "harness/experiments/prove/failure.hpp"
#include "harness/experiments/prove/luck.hpp"

namespace poolchaos {

/// The failing scenario at another seed.
struct Variation {
  /// From 1.
  int nth;
  /// Whether its faults come at another time too.
  bool is_postponed;
};

/// Runs the pool as it is again and again, to find how often the failure comes.
class Repeats {
 public:
  /// A failure that comes every time costs two runs. It also runs the healthy traffic.
  Repeats(const Failure& failure, Trials& trials);

  Json scenario_for(const Variation& variation, const Json& pool) const {
    return failure_.varied(pool, variation.nth, variation.is_postponed);
  }
  /// The `nth` of the kind that fails more often, in which frequency() counts.
  Variation variation(int nth) const { return {nth, is_postponed_}; }
  /// Of the repeats alone, since the first run is only here because it failed.
  Frequency frequency() const { return frequency_of(is_postponed_); }
  /// Whether it has come every time, at every other time of the faults or only at its own.
  bool is_steady() const;
  /// Makes that many more. If one of them passes, it makes enough to tell how often the failure comes.
  void add(size_t count);
  bool can_add() const;

  /// Those in which the failure came again, and the other times of the faults at which all passed.
  const std::vector<Variation>& failing() const { return failing_; }
  const std::vector<Variation>& quiet() const { return quiet_; }

 private:
  Frequency frequency_of(bool is_postponed) const { return frequencies_.at(is_postponed ? 1 : 0); }
  void make(size_t count, bool is_postponed);

  const Failure& failure_;
  Trials& trials_;
  bool is_postponed_ = true;
  /// By whether they are postponed. A run that could not be judged is made, and not counted.
  std::array<Frequency, 2> frequencies_;
  std::array<int, 2> made_{};
  std::vector<Variation> failing_;
  std::vector<Variation> quiet_;
};

}  // namespace poolchaos
