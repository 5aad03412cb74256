#pragma once

#include "harness/os/files.hpp"

namespace poolchaos {

/// The file of the AppArmor profile that is enforced on that program; empty if none is. The kernel's own list
/// is only for root, so this goes by the files below `root`.
Path apparmor_profile_of(const Path& program, const Path& root = "/");

}  // namespace poolchaos
