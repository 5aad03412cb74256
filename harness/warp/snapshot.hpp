#pragma once

#include "harness/base/time.hpp"
#include "harness/warp/kernel.hpp"

namespace poolchaos {

/// The file with the state of a booted guest that awaits its order. It is made on first use, and again
/// whenever QEMU, the kernel, its modules or the guest's first process change. A boot may take up to `limit`.
Path booted_snapshot(const Path& cache, const Path& qemu, const Kernel& kernel, Duration limit);

}  // namespace poolchaos
