#pragma once

#include "harness/os/files.hpp"

namespace poolchaos {

/// The home folder that the password file gives this process's user; none if it does not list that user.
/// Unlike getpwuid(), it is safe in the threads of a batch.
std::optional<Path> listed_home();

}  // namespace poolchaos
