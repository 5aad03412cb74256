#pragma once

#include "harness/scenario/service/app.hpp"

namespace poolchaos {

/// Groups a scenario's servers into dependencies, by engine. If its app declares dependencies, those are the
/// servers instead: the `chosen` one, or else the scenario's `dependency` or the first, takes the places and
/// roles of the scenario's own servers, and each other one gets a server of its name. Throws if it cannot
/// take them.
void place_dependencies(Scenario& scenario, const std::string& chosen);

}  // namespace poolchaos
