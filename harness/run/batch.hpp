#pragma once

#include "harness/run/supervisor.hpp"

namespace poolchaos {

/// Supervises the runs, up to `jobs` at once, and tells of each on standard output. The reports are in the
/// order of `runs`; an interruption leaves out those that had not begun.
/// `tell` hears of each finished run instead, on any thread, and returns whether more should begin.
std::vector<RunReport> run_batch(const std::vector<PlannedRun>& runs, const LabOptions& options,
                                 const WarpOptions& warp, size_t jobs,
                                 const std::function<bool(const RunReport&)>& tell = nullptr);

}  // namespace poolchaos
