#pragma once

#include "harness/host/machines/warp/kernel.hpp"
#include "harness/os/process.hpp"

namespace poolchaos {

/// Throws, with the command that installs it, if this machine has none.
Path find_qemu();

/// The machine, which must be the same when a snapshot is taken and restored. It skips idle time, has no
/// network device, and sees the host's files read-only. Its console is standard output, and its virtio port
/// kLabChannel.
Command qemu_machine(const Path& qemu);

/// The telling part of a console log: a panic's cause stands before it, and only a stack trace follows.
std::string up_to_panic(std::string log);

/// The file with the state of a booted guest that awaits its order. It is made on first use, and again
/// whenever QEMU, the kernel, its modules or the guest's first process change. A boot may take up to `limit`.
Path booted_snapshot(const Path& cache, const Path& qemu, const Kernel& kernel, Duration limit);

}  // namespace poolchaos
