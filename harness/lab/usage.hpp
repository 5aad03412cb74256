#pragma once

#include "harness/base/json.hpp"

namespace poolchaos {

/// What the lab's other processes have used so far: `cpu_s`, context `switches`, and the `bytes` that they
/// and its files hold now.
Json usage_of_lab();

}  // namespace poolchaos
