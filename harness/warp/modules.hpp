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

}  // namespace poolchaos
