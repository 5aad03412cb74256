// Threads: any number that add, and one that frees. `mutex_` guards `tasks_`.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>

#include "drivers/reference/pool/chore.hpp"

namespace poolchaos::reference {

// A timer queue that, like java.util.Timer, holds a cancelled task until the task would have run.
class TimerQueue {
 public:
  static constexpr std::size_t task_bytes = std::size_t{64} * 1024;

  TimerQueue();

  // Keeps `task_bytes` resident until the deadline.
  void keep_until(TimePoint deadline);
  std::size_t size();

 private:
  struct Unmap {
    void operator()(void* memory) const;
  };

  std::mutex mutex_;
  std::multimap<TimePoint, std::unique_ptr<void, Unmap>> tasks_;
  Chore sweeper_;
};

}  // namespace poolchaos::reference
