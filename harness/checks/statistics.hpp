#pragma once

#include "harness/history/history.hpp"
#include "harness/scenario/scenario.hpp"

namespace poolchaos {

/// The `workloads` of result.json. A hung call counts with the time that it had waited when the run ended.
Json workload_statistics(const Scenario& scenario, const History& history);

}  // namespace poolchaos
