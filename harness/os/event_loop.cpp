#include "harness/os/event_loop.hpp"

#include <event2/event.h>

#include "harness/base/error.hpp"
#include "harness/os/interrupt.hpp"

namespace poolchaos {
namespace {

event_base* new_precise_base() {
  const std::unique_ptr<event_config, void (*)(event_config*)> config(event_config_new(), event_config_free);
  event_config_set_flag(config.get(), EVENT_BASE_FLAG_PRECISE_TIMER | EVENT_BASE_FLAG_NO_CACHE_TIME |
                                          EVENT_BASE_FLAG_IGNORE_ENV | EVENT_BASE_FLAG_NOLOCK);
  event_base* base = event_base_new_with_config(config.get());
  if (base == nullptr) throw Error("cannot make an event loop");
  return base;
}

}  // namespace

struct EventLoop::Registration : std::enable_shared_from_this<Registration> {
  EventLoop* loop = nullptr;
  Callback callback;
  std::unique_ptr<event, void (*)(event*)> source{nullptr, event_free};

  static void dispatch(evutil_socket_t /*fd*/, short /*what*/, void* argument) {
    const auto self = static_cast<Registration*>(argument)->shared_from_this();
    try {
      self->callback();
    } catch (...) {
      self->loop->thrown_ = std::current_exception();
      event_base_loopbreak(self->loop->base_.get());
    }
  }
};

EventLoop::EventLoop() : base_(new_precise_base(), event_base_free) {
  if (interrupt_fd() < 0) return;
  allow_time_to_wind_up();
  interrupts_ = on_readable(interrupt_fd(), [this] {
    interrupts_.reset();
    throw_if_interrupted();
  });
}

EventLoop::Handle EventLoop::add(int fd, short what, Callback callback, const timeval* delay) {
  auto registration = std::make_shared<Registration>();
  registration->loop = this;
  registration->callback = std::move(callback);
  registration->source.reset(event_new(base_.get(), fd, what, Registration::dispatch, registration.get()));
  checked(event_add(registration->source.get(), delay), "watch for an event");
  return registration;
}

EventLoop::Handle EventLoop::at(Instant when, Callback callback) {
  const Duration left = std::max<Duration>(when - now(), 0s);
  const timeval delay{left / 1s, (left % 1s).count()};
  return add(-1, 0, std::move(callback), &delay);
}

EventLoop::Handle EventLoop::on_readable(int fd, Callback callback) {
  return add(fd, EV_READ | EV_PERSIST, std::move(callback), nullptr);
}

EventLoop::Handle EventLoop::on_writable(int fd, Callback callback) {
  return add(fd, EV_WRITE | EV_PERSIST, std::move(callback), nullptr);
}

bool EventLoop::run_until(const std::function<bool()>& done, Duration limit) {
  bool expired = false;
  const Handle deadline = after(limit, [&] { expired = true; });
  while (!done()) {
    if (expired) return false;
    checked(event_base_loop(base_.get(), EVLOOP_ONCE), "wait for events");
    if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
  }
  return true;
}

}  // namespace poolchaos
