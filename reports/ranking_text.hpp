#pragma once

#include "harness/result/comparison.hpp"

namespace poolchaos {

/// The answer, and then a sentence for each win, trade and tie. Empty if there is only one pool.
Names ranking_lines(const Comparison& comparison);

}  // namespace poolchaos
