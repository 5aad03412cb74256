#pragma once

#include "harness/base/text.hpp"
#include "harness/os/files.hpp"

namespace poolchaos {

/// Where the lab keeps its files, in memory. It is gone when the lab's last process is.
inline const Path kScratch = "/dev/shm";

/// Gives the caller's fresh mount namespace its own /proc and scratch space, and points name lookup at the
/// lab's resolver alone. Nothing of this is visible outside. Each of `servers` is also NAME.db.test.
void mount_lab_files(const Names& servers);

/// The user is root in the lab, and Java finds ~/.m2 and ~/.gradle by /etc/passwd.
void give_root_the_users_home();

}  // namespace poolchaos
