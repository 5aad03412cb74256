#include "drivers/reference/pool/operation.hpp"

#include <poll.h>

#include <algorithm>
#include <cerrno>
#include <span>

namespace poolchaos::reference {
namespace {

// May return early, so the caller checks the clock.
int poll_until(std::span<pollfd> descriptors, Deadline deadline) {
  using namespace std::chrono;
  if (!deadline) return ppoll(descriptors.data(), descriptors.size(), nullptr, nullptr);
  nanoseconds left = std::max<nanoseconds>(*deadline - Clock::now(), 0ns);
  // Linux lets a poll oversleep by a thousandth of its timeout, up to 100 ms.
  left -= std::min<nanoseconds>(left / 1000, 100ms);
  const timespec timeout{.tv_sec = left / 1s, .tv_nsec = (left % 1s).count()};
  return ppoll(descriptors.data(), descriptors.size(), &timeout, nullptr);
}

}  // namespace

void Operation::connect_issued(const Endpoint& endpoint) {
  observer_.phase_started(Phase::connect, endpoint);
  timers_.start(Layer::connect, Clock::now());
}

bool Operation::wait(int descriptor, Awaited awaited) {
  if (awaited != Awaited::tcp_connect) timers_.start(Layer::socket, Clock::now());
  pollfd descriptors[] = {
      {.fd = descriptor, .events = static_cast<short>(awaited == Awaited::read ? POLLIN : POLLOUT)},
      {.fd = interrupt_ ? interrupt_->descriptor() : -1, .events = POLLIN},
  };
  // An error on the socket counts as ready: the library reads it and reports it in its own words.
  while (descriptors[0].revents == 0) {
    fire_due_timers();
    if (timers_.aborted()) return false;
    if (poll_until(descriptors, timers_.next_deadline()) < 0 && errno != EINTR) return false;
    if (descriptors[1].revents != 0) return false;
  }
  timers_.set(Layer::socket, std::nullopt);
  return true;
}

void Operation::fire_due_timers() {
  while (const auto expiry = timers_.expire(Clock::now())) {
    observer_.timed_out(expiry->layer);
    if (expiry->reaction == Reaction::cancel && cancel_) cancel_();
  }
}

}  // namespace poolchaos::reference
