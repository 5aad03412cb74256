#pragma once

#include "harness/run/supervisor.hpp"

namespace poolchaos {

/// Supervises the runs, up to `jobs` at once, and tells of each on standard output. The reports are in the
/// order of `runs`; an interruption leaves out those that had not begun.
std::vector<RunReport> run_batch(const std::vector<PlannedRun>& runs, const LabOptions& options,
                                 const WarpOptions& warp, size_t jobs);

}  // namespace poolchaos
