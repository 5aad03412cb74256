#pragma once

#include "harness/project/spring_boot/application.hpp"

namespace poolchaos {

FrameworkTimeouts framework_timeouts(const SpringApplication& application, const DataSource& source);

/// Every key that it looks at.
Names timeout_keys();

}  // namespace poolchaos
