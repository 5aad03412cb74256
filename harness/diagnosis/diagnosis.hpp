#pragma once

#include "harness/checks/check.hpp"
#include "harness/diagnosis/fact.hpp"

namespace poolchaos {

/// Why a check failed and what to change, as far as the history shows. It is never empty.
Facts diagnose(const Scenario& scenario, const History& history, const CheckSpec& check,
               const Finding& finding);

}  // namespace poolchaos
