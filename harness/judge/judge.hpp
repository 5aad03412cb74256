#pragma once

#include "harness/judge/checks/check.hpp"
#include "harness/result/result.hpp"

namespace poolchaos {

/// For a scenario with one pool, and the history of its run.
Result judge_run(const Scenario& scenario, const History& history);

Needs needs_of(const Scenario& scenario);

std::vector<WorkloadResult> workload_statistics(const Scenario& scenario, const History& history);

/// What a run's timeline draws, in a bounded size however long the history is. Calls that are rare in
/// outcome, timeouts or order of duration are all kept, as are those that `result` names. Of the common
/// kinds, the slowest in each slice of the run stands for the rest.
Json timeline_data(const Scenario& scenario, const History& history, const Result& result);

}  // namespace poolchaos
