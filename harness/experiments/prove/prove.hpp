#pragma once

#include "harness/experiments/trials.hpp"

namespace poolchaos {

/// Finds the causes of a run's failure and a fix by experiment. They replace the untried advice in its
/// result, here and in its folder, and a fix that held is also written there. `on_batch` is told how many
/// runs there have been. An interruption leaves the result as it was, and is noted in the report.
void prove(const PlannedRun& run, TrialOptions options, const std::function<void(size_t)>& on_batch,
           RunReport& report);

}  // namespace poolchaos
