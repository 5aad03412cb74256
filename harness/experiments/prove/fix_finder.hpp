#pragma once

#include "harness/experiments/prove/examiner.hpp"

namespace poolchaos {

/// Changes that held, of which no part can be left out.
struct Cure {
  Fix fix;
  /// Empty for a fix. Otherwise it is a trade-off, and this says why, as in harm.hpp.
  std::string harm;
};

/// Tries the remedies, singly and then together, for the least harmful fix. Only if there is none does it
/// look for a trade-off. It makes up to `jobs` runs at once, and comes to the same changes with any number.
std::optional<Cure> find_cure(const std::vector<Remedy>& remedies, Examiner& examiner, size_t jobs);

}  // namespace poolchaos
