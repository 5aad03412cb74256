#pragma once

#include "harness/checks/check.hpp"

namespace poolchaos {

/// The content of result.json, for a scenario with one pool and the history of its run.
Json judge_run(const Scenario& scenario, const History& history);

Needs needs_of(const Scenario& scenario);

}  // namespace poolchaos
