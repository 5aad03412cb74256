#pragma once

#include "harness/history/history.hpp"
#include "harness/scenario/scenario.hpp"

namespace poolchaos {

/// Why a check failed and what to change, in plain words, from the history alone. `call` is the one that the
/// check found fault with, if any.
std::string diagnose(const Scenario& scenario, const History& history, const CheckSpec& check,
                     const Call* call);

}  // namespace poolchaos
