#pragma once

#include "harness/project/spring_boot/application.hpp"

namespace poolchaos {

/// All of them, the primary first. Throws if none can be audited, or if the hinted one cannot.
std::vector<DataSource> find_data_sources(const SpringApplication& application, const DataSourceHints& hints);

/// Notes which of its prefixes no code is seen to bind.
void note_guesses(const SpringApplication& application, DataSource& source);

/// For one that a starter makes.
void note_made_as(const JavaPool& made, DataSource& source);

}  // namespace poolchaos
