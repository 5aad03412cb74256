#pragma once

#include "harness/host/plan.hpp"
#include "harness/job/job.hpp"

namespace poolchaos {

/// How long a run takes on its own clock if a call hangs, as far as the scenario shows that.
Duration likely_length(const Scenario& scenario);

/// What labs that wait side by side may use together.
long long memory_for_labs();

/// What a service uses of this machine, at its own speed.
struct Appetite {
  /// Seconds of CPU: to start, for each idle second, and for each call.
  double start = 0;
  double idle = 0;
  double call = 0;
  /// In an idle second.
  double wake_ups = 0;
  long long bytes = 0;
};

/// For each of those runs of a service on the warp clock, whether the real one would give its verdict sooner.
std::vector<bool> is_sooner_on_real_clock(const std::vector<const Scenario*>& scenarios,
                                          const Appetite& appetite, size_t jobs, long long memory);

/// Measures a service in a short run in `out`, and lets its runs on the real clock wait side by side. If it
/// `may_choose`, it also moves them there from the warp clock where that is sooner. Throws if the service
/// does not work with no fault.
void arrange_runs(std::vector<PlannedRun>& runs, bool may_choose, const LabOptions& options, size_t jobs,
                  const Path& out);

}  // namespace poolchaos
