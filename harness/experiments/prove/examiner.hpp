#pragma once

#include "harness/experiments/prove/remedies.hpp"

namespace poolchaos {

/// How a fix fared.
struct Examination {
  Fix fix;
  /// "proved", "refuted", or "untried" if it could not be run or judged.
  std::string status;
  std::string why;
  /// The run that decided.
  Path run;
};

/// Decides whether a fix counts, and keeps the record.
class Examiner {
 public:
  /// Makes sure that the failure comes again, and at which other times. It also runs the healthy traffic.
  Examiner(const Failure& failure, Trials& trials);

  bool failure_repeats() const { return !repeating_.empty(); }
  /// The seed and postponement of each other run that failed. A proved fix has passed them all.
  Json repeats() const;
  /// Of those that a fix must let succeed.
  Duration longest_healthy_call() const;

  /// Runs them side by side, ahead of the questions below.
  void prepare(const std::vector<Fix>& fixes);
  const RunReport& run_with(const Fix& fix);
  /// Whether the scenario itself passes.
  bool cures(const Fix& fix);
  /// Whether it also passes at the other times and seeds, and leaves healthy traffic alone.
  bool holds(const Fix& fix);

  /// In order, all that did not cure or were asked to hold.
  const std::vector<Examination>& record() const { return record_; }

 private:
  struct Variation {
    int nth;
    bool is_postponed;
  };

  Json scenario_for(const Variation& variation, const Json& pool) const;
  void try_variations(const std::vector<Variation>& variations);
  /// Each says whether it found no fault with the fix.
  bool holds_at(const Variation& variation, const Fix& fix);
  bool spares_healthy_traffic(const Fix& fix);
  bool note(const Fix& fix, const std::string& status, const std::string& why, const RunReport& run);

  const Failure& failure_;
  Trials& trials_;
  std::vector<Variation> repeating_;
  /// Other times at which the pool does not fail.
  std::vector<Variation> quiet_;
  std::vector<Examination> record_;
};

}  // namespace poolchaos
