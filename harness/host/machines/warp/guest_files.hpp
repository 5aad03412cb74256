#pragma once

#include "harness/os/files.hpp"

namespace poolchaos {

/// Makes on the host the changes that a run's guest sent to that folder, if it sent any.
///
/// It removes nothing that has been written since `began`, which the guest cannot have known of. A file that
/// cannot be put in its place goes below the folder's "undelivered". It gives what went wrong, or nothing.
std::string deliver_guest_files(const Path& run_folder, std::filesystem::file_time_type began);

}  // namespace poolchaos
