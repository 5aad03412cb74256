#pragma once

#include "harness/project/project_build.hpp"

// Which files configure an application, and for which framework.
namespace poolchaos {

/// Ends a message about what cannot be audited.
inline constexpr const char* kOtherWays =
    "Describe the pool in a pool file, or run the application itself with `poolchaos exec gate --app FILE`";

/// The YAML, properties and XML files in the folder and its `config`, in order of name.
std::vector<Path> configuration_files_in(const Path& folder);
/// Those at any depth.
std::vector<Path> configuration_files_below(const Path& folder);
/// Empty if there is none.
Path application_file_in(const Path& folder);

/// Whether it is XML with a Spring bean or a Tomcat Resource that is a data source, or a pool's own
/// properties.
bool declares_a_pool(const Path& file);
bool has_a_declared_pool(const ProjectModule& module);

/// As in "Quarkus". Each is empty if it shows none.
std::string framework_among(const Libraries& libraries);
/// Spring Boot's files count as none.
std::string framework_in(const Path& file);

}  // namespace poolchaos
