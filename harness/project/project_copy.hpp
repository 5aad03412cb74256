#pragma once

#include "harness/os/files.hpp"

namespace poolchaos {

/// Whether the folder has a pom.xml, or Gradle's build or settings.
bool has_build_file(const Path& folder);

/// Copies a project, without what earlier builds made. Nothing in the copy leads back to the original: links
/// are followed, and a git repository, from which builds read their version, is copied too.
void copy_project(const Path& from, const Path& to);

}  // namespace poolchaos
