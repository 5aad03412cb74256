#include "drivers/reference/mysql/oracle/poll_hook.hpp"

#include <dlfcn.h>
#include <poll.h>

#include <utility>

namespace poolchaos::reference {
namespace {

thread_local const PollHook::Wait* hooked_wait = nullptr;

}  // namespace

PollHook::PollHook(Wait wait) : wait_(std::move(wait)) {
  hooked_wait = &wait_;
}

PollHook::~PollHook() {
  hooked_wait = nullptr;
}

// The label gives it the symbol without a clash with the inline ppoll() of _FORTIFY_SOURCE.
int hooked_ppoll(pollfd* descriptors, nfds_t count, const timespec* timeout,
                 const sigset_t* mask) asm("ppoll");

int hooked_ppoll(pollfd* descriptors, nfds_t count, const timespec* timeout, const sigset_t* mask) {
  static const auto system_ppoll = reinterpret_cast<decltype(&hooked_ppoll)>(dlsym(RTLD_NEXT, "ppoll"));
  const bool only_looking = timeout && timeout->tv_sec == 0 && timeout->tv_nsec == 0;
  if (!hooked_wait || count != 1 || only_looking) return system_ppoll(descriptors, count, timeout, mask);

  const PollHook::Wait* wait = std::exchange(hooked_wait, nullptr);
  const bool ready = (*wait)(descriptors->fd, (descriptors->events & POLLOUT) != 0);
  hooked_wait = wait;
  descriptors->revents = static_cast<short>(ready ? descriptors->events & (POLLIN | POLLOUT) : 0);
  return ready ? 1 : 0;
}

}  // namespace poolchaos::reference
