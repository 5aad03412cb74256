#pragma once

#include "harness/os/process.hpp"
#include "harness/warp/kernel.hpp"

namespace poolchaos {

struct WarpOptions {
  /// The distribution's stock kernel if there is none.
  std::optional<Kernel> kernel;
  /// The most wall time that a boot or a run may take.
  Duration wall_limit = 15min;
};

/// How to start a lab inside a virtual machine that skips idle time.
struct Guest {
  /// It still needs its output and kLabChannel.
  Command command;
  /// Goes down the channel ahead of the lab's job.
  std::string order;

  /// Fetches a kernel and boots it, unless the cache has done so.
  static Guest prepare(const WarpOptions& options);
};

}  // namespace poolchaos
