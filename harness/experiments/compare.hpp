#pragma once

#include "harness/result/comparison.hpp"

namespace poolchaos {

/// Shards merge. But where several folders have the very same run, they are alternatives, and each pool of
/// that name is told by its folder.
std::vector<RunReport> load_folders(const Names& folders, bool tell_apart);

/// It points into `reports`. Those with no result are left out.
Comparison compare_runs(const std::vector<RunReport>& reports);

/// Adds what has got worse since `baseline`: a verdict, a run that is missing, or a hang or recovery that is
/// longer by both 10% and 250 ms.
void find_regressions(const Comparison& baseline, Comparison& current);

}  // namespace poolchaos
