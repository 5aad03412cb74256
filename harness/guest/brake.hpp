#pragma once

namespace poolchaos::guest {

/// Keeps the clock from racing while the guest waits for the host's files.
///
/// QEMU skips ahead whenever the guest's CPU is idle, and waiting for a 9p reply looks just like that. So a
/// process of the lowest priority counts the kernel's 9p requests and replies, and spins while they differ.
/// What guest time the spinning does cost is written to `report`. Returns once that process is watching.
void start_brake(int report);

}  // namespace poolchaos::guest
