#pragma once

#include "harness/scenario/scenario.hpp"

namespace poolchaos {

/// The lab's own, the one that a service declares, or the external servers'. Throws if the variable with
/// their password is not set.
Account account_of(const Scenario& scenario, const Dependency& dependency);

/// The variables by which a program finds its databases: poolchaos's own, and those that stock clients read.
/// Where two would set one, it is the first that speaks SQL that does, whichever the target is.
std::map<std::string, std::string> database_variables(const Scenario& scenario);

}  // namespace poolchaos
