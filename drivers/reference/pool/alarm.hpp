// Threads: the owner, and one that sleeps until the deadline. `mutex_` guards `dismissed_` and is not held
// while the action runs.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "drivers/reference/core/types.hpp"

namespace poolchaos::reference {

// Runs an action at a deadline. It has a thread to itself, so an action that blocks delays no other alarm.
class Alarm {
 public:
  Alarm(TimePoint deadline, std::function<void()> action)
      : thread_([this, deadline, action = std::move(action)] {
          std::unique_lock lock(mutex_);
          if (wake_.wait_until(lock, deadline, [this] { return dismissed_; })) return;
          lock.unlock();
          action();
        }) {}

  // Waits for an action that has already started.
  ~Alarm() {
    {
      const std::lock_guard lock(mutex_);
      dismissed_ = true;
    }
    wake_.notify_one();
    thread_.join();
  }

 private:
  std::mutex mutex_;
  std::condition_variable wake_;
  bool dismissed_ = false;
  std::thread thread_;
};

}  // namespace poolchaos::reference
