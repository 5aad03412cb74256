#pragma once

#include "harness/run/application.hpp"

namespace poolchaos {

/// What is found out after the workload has ended, and before the pool closes. Each waits within a limit.

/// Records every tagged write that each server has. One that a fault left down is started first.
void audit_writes(Lab& lab, Duration start_limit);

/// Borrows `wanted` connections at once, and records how many came within `limit`.
void probe_capacity(Lab& lab, Driver& driver, const Application& application, int wanted, Duration limit);

}  // namespace poolchaos
