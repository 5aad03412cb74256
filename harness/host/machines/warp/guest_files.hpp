#pragma once

#include <set>

#include "harness/os/files.hpp"

namespace poolchaos {

/// Makes on the host the changes that guests have sent to their runs' folders. It must be made before those
/// runs begin: what is written on the host from then on is neither replaced nor removed.
class GuestFiles {
 public:
  /// Gives what went wrong, or nothing. A file that is not put in its place goes below the folder's
  /// "undelivered". Nothing is removed unless all else has arrived.
  std::string deliver(const Path& run_folder);

 private:
  class Delivery;

  std::filesystem::file_time_type began_ = std::filesystem::file_time_type::clock::now();
  std::set<Path> delivered_;
};

}  // namespace poolchaos
