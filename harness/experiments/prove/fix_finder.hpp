#pragma once

#include "harness/experiments/prove/examiner.hpp"

namespace poolchaos {

/// Tries the remedies, singly and then together, until a fix holds. No part of that one can be left out.
/// It makes up to `jobs` runs at once, and comes to the same fix with any number.
std::optional<Fix> find_fix(const std::vector<Remedy>& remedies, Examiner& examiner, size_t jobs);

}  // namespace poolchaos
