#pragma once

#include <functional>
#include <memory>

#include "harness/os/event_loop.hpp"

namespace poolchaos {

/// A thread for blocking work, so that the loop never waits. Tasks run in order.
///
/// The thread is detached, because a task may be stuck for good: a task must own all that it touches.
/// One mutex guards the two queues that the threads share.
class Background {
 public:
  /// Runs on the thread, must not throw, and returns what to do next in the loop.
  using Task = std::function<Callback()>;

  explicit Background(EventLoop& loop);
  Background(const Background&) = delete;
  ~Background();

  void submit(Task task);

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
  EventLoop::Handle watch_;
};

}  // namespace poolchaos
