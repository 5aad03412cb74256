#pragma once

#include <sys/mount.h>

#include <cerrno>
#include <string>
#include <system_error>

#include "harness/job/guest_contract.hpp"

/// The guest's first process. It is a small static program, so that it never has to wait for the host's
/// files.
namespace poolchaos::guest {

/// Passes on a system call's result, or throws "cannot ATTEMPT: reason" if it is negative.
template <typename Result>
Result must(Result result, const std::string& attempt) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), "cannot " + attempt);
  return result;
}

inline void mount_at(const std::string& where, const char* type, const char* source,
                     const char* options = nullptr) {
  std::filesystem::create_directories(where);
  must(::mount(source, where.c_str(), type, 0, options), std::string("mount a ") + type + " file system");
}

/// QEMU shares them read-only.
inline void mount_host_files(const std::string& where) {
  mount_at(where, "9p", kHostFilesTag, "ro,trans=virtio,version=9p2000.L,cache=loose,msize=512000");
}

/// It leaves QEMU's inner loop, which costs much wall time and almost no guest time.
inline void pause_cpu() {
#ifdef __aarch64__
  asm volatile("yield");
#elif defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

}  // namespace poolchaos::guest
