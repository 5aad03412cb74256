#pragma once

#include "harness/os/files.hpp"

namespace poolchaos {

/// Removes each file of a local repository that no longer matches its checksum, so that Maven fetches it
/// again. Maven itself checks a file only as it arrives.
void remove_damaged_artifacts(const Path& repository);

}  // namespace poolchaos
