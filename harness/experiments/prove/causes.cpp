#include "harness/experiments/prove/causes.hpp"

namespace poolchaos {

void find_causes(const Failure& failure, size_t check, const Json& fixed_pool, size_t tries, Trials& trials,
                 CheckResult& entry) {
  // The first run that does not pass, or else the last.
  const auto run_without = [&](const std::set<size_t>& faults, const Json& pool) -> const RunReport& {
    for (size_t nth = 0;; ++nth) {
      const RunReport& run = trials.of(failure.again(failure.without(faults, pool), nth));
      if (nth + 1 >= tries || failure.verdict_in(run, check) != Verdict::pass) return run;
    }
  };
  const auto fails_without = [&](const std::set<size_t>& faults, const Json& pool) {
    return failure.verdict_in(run_without(faults, pool), check) == Verdict::fail;
  };
  // A fault that is not needed stays out. Or two that are each enough would excuse one another.
  std::set<size_t> needless;
  for (size_t fault = 0; fault < failure.scenario().faults.size(); ++fault) {
    needless.insert(fault);
    const RunReport& run = run_without(needless, failure.pool());
    const auto verdict = failure.verdict_in(run, check);
    // What the fix does not cure is another failure, such as a name that never moves off a dead server.
    if (verdict == Verdict::fail && !(fixed_pool.is_object() && fails_without(needless, fixed_pool)))
      continue;
    needless.erase(fault);
    // Only the fix needs that event.
    if (verdict == Verdict::fail && failure.scenario().faults[fault].does(Effect::tells_pool)) continue;
    // A check that makes no sense without a fault is not in the run at all.
    const bool is_undecided = verdict == Verdict::unknown || !run.result;
    (is_undecided ? entry.undecided_causes : *entry.causes).push_back(failure.scenario().faults[fault].name);
  }
}

}  // namespace poolchaos
