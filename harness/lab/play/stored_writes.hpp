#pragma once

#include "harness/lab/play/lab.hpp"

namespace poolchaos {

/// Records every tagged write that each server has, within a limit. One that a fault left down is started
/// first.
void audit_writes(const Scenario& scenario, Lab& lab, Duration start_limit);

}  // namespace poolchaos
