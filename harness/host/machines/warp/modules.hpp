#pragma once

#include "harness/base/text.hpp"
#include "harness/os/files.hpp"

namespace poolchaos {

/// The kernel modules that the guest and the lab use. The guest has no modprobe, so it loads them all at
/// boot.
extern const Names kGuestModuleNames;

/// Their files under `folder`, each after those that it depends on. One that is not there is taken to be
/// built in.
std::vector<Path> modules_to_load(const Path& folder);

/// Writes the guest's first file system: `init`, and the modules, unpacked and named so as to sort in this
/// order.
void write_initramfs(const Path& file, const Path& init, const std::vector<Path>& modules);

}  // namespace poolchaos
