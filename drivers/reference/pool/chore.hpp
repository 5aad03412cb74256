// Threads: one of its own, and whichever change the state that it watches. All of them hold the mutex that it
// is given.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "drivers/reference/core/types.hpp"

namespace poolchaos::reference {

// Background work that sleeps until it is due, and never polls.
class Chore {
 public:
  // `work` may release the lock for a while.
  Chore(std::mutex& mutex, std::function<Deadline()> due,
        std::function<void(std::unique_lock<std::mutex>&)> work)
      : mutex_(mutex), due_(std::move(due)), work_(std::move(work)), thread_([this] { run(); }) {}

  ~Chore() { stop(); }

  // Call it under the lock when the work may have become due sooner.
  void review() {
    if (earlier(wake_at_, due_()) != wake_at_) wake_.notify_one();
  }

  // Waits for work that has already started. Call it without the lock.
  void stop() {
    {
      const std::lock_guard lock(mutex_);
      stopped_ = true;
    }
    wake_.notify_one();
    if (thread_.joinable()) thread_.join();
  }

 private:
  void run() {
    std::unique_lock lock(mutex_);
    while (!stopped_) {
      wake_at_ = due_();
      if (!wake_at_) {
        wake_.wait(lock);
      } else if (const TimePoint time = *wake_at_; time > Clock::now()) {
        wake_.wait_until(lock, time);
      } else {
        work_(lock);
      }
    }
  }

  std::mutex& mutex_;
  const std::function<Deadline()> due_;
  const std::function<void(std::unique_lock<std::mutex>&)> work_;
  std::condition_variable wake_;
  Deadline wake_at_;
  bool stopped_ = false;
  std::thread thread_;
};

}  // namespace poolchaos::reference
