#pragma once

#include "harness/experiments/spring/application.hpp"

namespace poolchaos {

FrameworkTimeouts framework_timeouts(const SpringApplication& application, const DataSource& source);

/// Every key that it looks at.
Names timeout_keys();

}  // namespace poolchaos
