#pragma once

#include "harness/experiments/prove/costs.hpp"
#include "harness/experiments/prove/harm.hpp"
#include "harness/experiments/prove/remedies.hpp"
#include "harness/experiments/prove/repeats.hpp"

namespace poolchaos {

/// How a fix fared.
struct Examination {
  Fix fix;
  RemedyStatus status;
  std::string why;
  /// The run that decided.
  Path run;
  /// Of one that held: how many runs of the scenario it passed.
  size_t passes = 0;
};

/// Decides whether a fix counts, and keeps the record.
class Examiner {
 public:
  Examiner(const Failure& failure, Trials& trials, CostMeter& meter)
      : failure_(failure), trials_(trials), meter_(meter), repeats_(failure, trials) {}

  bool failure_repeats() const { return !repeats_.failing().empty(); }
  /// So far. It grows while fixes are examined.
  Frequency frequency() const { return repeats_.frequency(); }
  /// The same, with the run that was the first to fail.
  Frequency failures_seen() const { return {frequency().failed + 1, frequency().runs + 1}; }
  /// How many runs of the scenario a proved fix has passed.
  size_t passes_of(const Fix& fix) const {
    const auto found = std::ranges::find(record_, fix, &Examination::fix);
    return found == record_.end() ? 0 : found->passes;
  }
  /// The seed and postponement of each other run that failed. A proved fix has passed them all.
  std::vector<ProofResult::Repeat> repeats() const;
  /// Of those that a fix must let succeed.
  Duration longest_healthy_call() const;

  /// Runs them side by side, ahead of the questions below.
  void prepare(const std::vector<Fix>& fixes);
  const RunReport& run_with(const Fix& fix);
  /// Whether the scenario itself passes.
  bool cures(const Fix& fix);
  /// Whether it also passes at the other times and seeds and under busy traffic, more often than luck would
  /// have it, leaves the scenario's healthy traffic alone, and does no harm.
  bool holds(const Fix& fix);
  /// From now on a harmful one holds too, as a trade-off.
  void accept_harm() { accepts_harm_ = true; }

  /// Of one that cures: why it is no fix, in words that follow "it"; empty if it is one.
  std::string harm_of(const Fix& fix);
  /// Of one that cures. Timeouts all cost the same, so theirs is not measured.
  Burden burden_of(const Fix& fix);

  /// In order, all that did not cure or were asked to hold.
  const std::vector<Examination>& record() const { return record_; }

 private:
  /// The repeats that failed, and enough others to make two at other times.
  std::vector<Variation> variations_owed() const;
  /// What speaks against the fix in that variation, if anything.
  std::optional<Examination> objection_at(const Variation& variation, const Fix& fix);
  bool cannot_be_luck(const Fix& fix);
  /// Each says whether it found no fault with the fix. The first adds to `passes`.
  bool outlasts_luck(const Fix& fix, size_t& passes);
  bool cures_when_busy(const Fix& fix);
  bool spares_healthy_traffic(const Fix& fix);
  /// Whether that workload does no better than `fixed` with the pool as it is, at least by chance.
  bool is_no_better_before(const WorkloadResult& fixed);
  bool note(const Examination& examination);
  bool note(const Fix& fix, RemedyStatus status, const std::string& why, const RunReport& run) {
    return note({fix, status, why, run.folder});
  }

  const Failure& failure_;
  Trials& trials_;
  CostMeter& meter_;
  Repeats repeats_;
  bool accepts_harm_ = false;
  /// How many fixes have had to outlast luck.
  size_t gambles_ = 0;
  std::vector<Examination> record_;
};

}  // namespace poolchaos
