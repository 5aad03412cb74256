#pragma once

#include "harness/checks/fault_hits.hpp"

namespace poolchaos {

/// What a reader must know beside the verdict, in order not to read more into it than was tested.
Names notes_on(const Scenario& scenario, const History& history, const std::vector<Impact>& impacts);

}  // namespace poolchaos
