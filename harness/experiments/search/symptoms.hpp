#pragma once

#include <set>

#include "harness/experiments/search/target.hpp"

namespace poolchaos {

/// How a drawn scenario failed.
struct Symptom {
  /// The same for failures with one cause: the check, and what its diagnosis points to. It can name a file.
  std::string cause;
  CheckResult check;
};

/// Of the first check that failed through the pool's fault, if any did.
std::optional<Symptom> symptom_of(const RunReport& run, const Budgets& budgets);

/// The ways in which calls and connections behaved, coarsely enough that most runs show nothing new.
std::set<std::string> behaviours_in(const RunReport& run, const Budgets& budgets);

}  // namespace poolchaos
