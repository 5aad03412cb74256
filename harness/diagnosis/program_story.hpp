#pragma once

#include "harness/history/history.hpp"
#include "harness/scenario/scenario.hpp"

namespace poolchaos {

/// Where a program's call waited, as far as the wire shows, and what to change.
std::string tell_program_call(const Scenario& scenario, const History& history, const Call& call);

/// "connection 3 waited 15 min for an answer from a"
std::string describe_exchange(const History& history, const Operation& exchange);

}  // namespace poolchaos
