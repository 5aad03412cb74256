#pragma once

#include "harness/project/spring_boot/source_finder.hpp"

namespace poolchaos {

/// Has Spring Boot make the data sources that can be audited, as if its files had `changes` too, and gives
/// what each holds by name, as read_with_spring() does. Their pools become those that it chose. `pinned` are
/// versions for an application without a project.
Json make_pools(const SpringApplication& application, std::vector<DataSource>& sources,
                const std::map<std::string, std::string>& pinned, const NewValues& changes = {});

}  // namespace poolchaos
