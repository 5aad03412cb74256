#pragma once

#include "harness/project/spring_boot/application.hpp"

namespace poolchaos {

/// Those that Spring Boot runs, or may run, on that data source.
std::vector<MigrationTool> spring_migration_tools(const SpringApplication& application,
                                                  const DataSource& source);

}  // namespace poolchaos
