#pragma once

#include <exception>
#include <functional>
#include <memory>

#include "harness/base/time.hpp"

struct event_base;

namespace poolchaos {

using Callback = std::function<void()>;

/// A single-threaded loop on libevent. It never wakes without a reason, which the warp clock relies on.
class EventLoop {
 public:
  /// Keeps a callback registered. A callback may drop its own handle.
  using Handle = std::shared_ptr<void>;

  EventLoop();
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;

  [[nodiscard]] Handle at(Instant when, Callback callback);
  [[nodiscard]] Handle after(Duration delay, Callback callback) {
    return at(now() + delay, std::move(callback));
  }
  [[nodiscard]] Handle on_readable(int fd, Callback callback);
  [[nodiscard]] Handle on_writable(int fd, Callback callback);

  /// Runs callbacks until `done` holds (true) or `limit` has passed (false). Passes on what a callback
  /// throws.
  bool run_until(const std::function<bool()>& done, Duration limit);

  /// For the parts of libevent that work on a loop by themselves.
  event_base* base() { return base_.get(); }

 private:
  struct Registration;
  Handle add(int fd, short what, Callback callback, const timeval* delay);

  std::unique_ptr<event_base, void (*)(event_base*)> base_;
  std::exception_ptr thrown_;
  Handle interrupts_;
};

}  // namespace poolchaos
