#pragma once

#include <sys/eventfd.h>
#include <unistd.h>

#include <mutex>
#include <utility>

namespace poolchaos::reference {

// Lets any thread end another thread's poll. Once raised, it stays raised.
// It has a descriptor only from the first poll until rest(), or a large pool would need two for each
// connection.
class Interrupt {
 public:
  Interrupt() = default;
  ~Interrupt() { rest(); }
  Interrupt(const Interrupt&) = delete;
  Interrupt& operator=(const Interrupt&) = delete;

  void raise() {
    const std::lock_guard lock(mutex_);
    raised_ = true;
    if (descriptor_ >= 0) eventfd_write(descriptor_, 1);
  }

  // -1, which a poll ignores, if the process is out of descriptors.
  int descriptor() const {
    const std::lock_guard lock(mutex_);
    if (descriptor_ < 0) descriptor_ = eventfd(raised_ ? 1 : 0, EFD_CLOEXEC | EFD_NONBLOCK);
    return descriptor_;
  }

  // No thread may be polling it.
  void rest() {
    const std::lock_guard lock(mutex_);
    if (descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
  }

 private:
  mutable std::mutex mutex_;
  mutable int descriptor_ = -1;
  bool raised_ = false;
};

}  // namespace poolchaos::reference
