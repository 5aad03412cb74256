#pragma once

#include "harness/os/files.hpp"

namespace poolchaos {

/// A Linux kernel for the guest.
struct Kernel {
  Path image;
  /// Holds its modules, at any depth. Empty if all that the guest needs is built in.
  Path modules;
};

/// The user's own kernel. Unless `modules` names their folder, it is looked for as a distribution lays it
/// out.
Kernel own_kernel(const Path& image, const std::optional<Path>& modules);

/// The distribution's stock kernel, or Debian's where apt cannot give one. It is fetched into the cache on
/// first use.
Kernel stock_kernel(const Path& cache);

}  // namespace poolchaos
