#pragma once

#include "harness/host/supervisor.hpp"

namespace poolchaos {

/// How a batch is followed. Each is optional.
struct BatchProgress {
  /// Called on any thread as a run begins, to say how that one is followed.
  std::function<Progress(const PlannedRun& run)> follow;
  /// Now and then.
  std::function<void(const BatchStatus& status)> on_status;
};

/// Supervises the runs, with up to `jobs` at work at once. Those that mostly wait begin first, one after
/// another, as far as memory and the machine's stalls allow. The reports are in the order of `runs`. After an
/// interruption those that had not begun are skipped, and with `stops_at_error` an error leaves them out.
std::vector<RunReport> run_batch(const std::vector<PlannedRun>& runs, const LabOptions& options,
                                 const WarpOptions& warp, size_t jobs, const BatchProgress& progress,
                                 bool stops_at_error = false);

}  // namespace poolchaos
