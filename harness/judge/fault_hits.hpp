#pragma once

#include "harness/history/history.hpp"
#include "harness/scenario/scenario.hpp"

namespace poolchaos {

/// Whether a fault did anything to the pool's or the program's traffic.
struct Impact {
  /// None where the history cannot tell.
  std::optional<bool> hit;
  /// Unless it hit something: a sentence that says so, and what that means for its kind.
  std::string remark;
};

/// One for each of the scenario's faults. One that never began hit nothing.
std::vector<Impact> impacts_of_faults(const Scenario& scenario, const History& history);

/// What a reader must know beside the verdict, in order not to read more into it than was tested.
Names notes_on(const Scenario& scenario, const History& history, const std::vector<Impact>& impacts);

}  // namespace poolchaos
