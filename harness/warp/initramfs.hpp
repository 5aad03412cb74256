#pragma once

#include "harness/os/files.hpp"

namespace poolchaos {

/// Writes the guest's first file system: `init`, and the modules, unpacked and named so as to sort in this
/// order.
void write_initramfs(const Path& file, const Path& init, const std::vector<Path>& modules);

}  // namespace poolchaos
