#include "drivers/reference/defects/timer_queue.hpp"

#include <sys/mman.h>

#include <cstring>

namespace poolchaos::reference {

TimerQueue::TimerQueue()
    : sweeper_(
          mutex_, [this] { return tasks_.empty() ? Deadline() : tasks_.begin()->first; },
          [this](auto& /*lock*/) { tasks_.erase(tasks_.begin()); }) {}

// The memory is mapped, so that the process really shrinks when it is freed.
void TimerQueue::keep_until(TimePoint deadline) {
  void* memory = mmap(nullptr, task_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return;
  std::memset(memory, 1, task_bytes);
  const std::lock_guard lock(mutex_);
  tasks_.emplace(deadline, memory);
  sweeper_.review();
}

std::size_t TimerQueue::size() {
  const std::lock_guard lock(mutex_);
  return tasks_.size();
}

void TimerQueue::Unmap::operator()(void* memory) const {
  munmap(memory, task_bytes);
}

}  // namespace poolchaos::reference
