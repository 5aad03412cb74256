#pragma once

#include "harness/job/engine.hpp"

namespace poolchaos {

/// An image's files in the lab. What is written to them stays in the lab's memory.
class Container {
 public:
  /// Each server and the service has its own `name`.
  Container(InstalledImage image, const Launch& launch, const std::string& name);

  /// How Docker would run `launch` in it, but never as root: with only one user in the lab, an entry point
  /// could not switch to another. That user owns every file. The command has the image's variables, and none
  /// of ours.
  Command command(const Launch& launch) const;

 private:
  /// Where that path of the image's is in the lab. Its folders are made, and it is no link.
  Path place_for(const Path& path) const;
  void copy_in(const Path& source, const Path& target) const;
  std::string find_in_image(const std::string& program, const std::string& path) const;

  InstalledImage image_;
  Path root_;
};

/// Many servers refuse to run as root, which the lab's user is inside it.
inline constexpr uid_t kNobody = 65534;

}  // namespace poolchaos
