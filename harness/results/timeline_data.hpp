#pragma once

#include "harness/history/history.hpp"
#include "harness/scenario/scenario.hpp"

namespace poolchaos {

/// What a run's timeline draws, in a bounded size however long the history is. Calls that are rare in
/// outcome, timeouts or order of duration are all kept, as are those that `result` names. Of the common
/// kinds, the slowest in each slice of the run stands for the rest.
Json timeline_data(const Scenario& scenario, const History& history, const Json& result);

}  // namespace poolchaos
