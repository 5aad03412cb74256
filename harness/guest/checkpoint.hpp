#pragma once

#include <string>

namespace poolchaos::guest {

/// Mounts the host's files at `where` in a way that lets the machine be saved, and returns the lab's
/// kCheckpoint. It mounts nothing, and returns -1, on a kernel without FUSE.
int mount_savable_host_files(const std::string& where, int port);

}  // namespace poolchaos::guest
