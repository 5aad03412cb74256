#pragma once

#include "harness/scenario/scenario.hpp"

namespace poolchaos {

/// Warnings about a pool that is valid but cannot work as meant, in the scenario that it belongs to, if any.
Names advise(const Pool& pool, const Scenario* scenario);

}  // namespace poolchaos
