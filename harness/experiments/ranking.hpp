#pragma once

#include "harness/result/comparison.hpp"

namespace poolchaos {

/// Whether a time in seconds is longer than another by both 10% and 250 ms, which is more than runs differ by
/// chance.
inline bool is_clearly_longer(double one, double other) {
  return one > other * 1.1 && one > other + 0.25;
}

/// A pool beats another if it does better somewhere and worse nowhere. In each scenario their checks decide,
/// and where those agree, the longest call, the recovery and the failed calls. Figures whose repeats overlap
/// are a tie.
Ranking rank_pools(const std::vector<ScenarioGroup>& groups);

}  // namespace poolchaos
