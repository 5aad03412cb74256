#pragma once

#include <string_view>

/// What the host, the guest's first process and the lab agree on.
///
/// The guest sends kReady on its virtio port and waits; that is the state in the snapshot. The host then
/// sends an order: a line with its size, and fields that each end in NUL. They are the time in seconds, the
/// user id, the group ids with spaces between, the working folder, the poolchaos program, and then the
/// environment. From there on the port is the lab's channel.
namespace poolchaos {

inline constexpr std::string_view kGuestReady = "ready\n";
inline constexpr const char* kHostFilesTag = "host";
/// In the initramfs. Their names sort in the order of loading.
inline constexpr const char* kGuestModules = "modules";

/// The descriptor on which a lab talks to the process that started it.
inline constexpr int kLabChannel = 3;
/// In the guest, the lab reads here how much of its time went into waiting for the host: lines of
/// microseconds.
inline constexpr int kHostWaits = 4;

}  // namespace poolchaos
