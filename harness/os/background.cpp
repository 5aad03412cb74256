#include "harness/os/background.hpp"

#include <sys/eventfd.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "harness/base/error.hpp"
#include "harness/os/fd.hpp"

namespace poolchaos {

struct Background::Shared {
  Fd finished{checked(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE), "make an eventfd")};
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<Task> tasks;
  std::deque<Callback> results;
  bool closed = false;

  void work() {
    std::unique_lock lock(mutex);
    while (true) {
      changed.wait(lock, [this] { return closed || !tasks.empty(); });
      if (closed) return;
      const Task task = std::move(tasks.front());
      tasks.pop_front();
      lock.unlock();
      Callback result = task();
      lock.lock();
      results.push_back(std::move(result));
      ::eventfd_write(finished.get(), 1);
    }
  }

  void deliver() {
    eventfd_t one = 0;
    if (::eventfd_read(finished.get(), &one) != 0) return;
    std::unique_lock lock(mutex);
    const Callback result = std::move(results.front());
    results.pop_front();
    lock.unlock();
    result();
  }
};

Background::Background(EventLoop& loop) : shared_(std::make_shared<Shared>()) {
  watch_ = loop.on_readable(shared_->finished.get(), [shared = shared_] { shared->deliver(); });
  std::thread([shared = shared_] { shared->work(); }).detach();
}

Background::~Background() {
  const std::lock_guard lock(shared_->mutex);
  shared_->closed = true;
  shared_->changed.notify_one();
}

void Background::submit(Task task) {
  const std::lock_guard lock(shared_->mutex);
  shared_->tasks.push_back(std::move(task));
  shared_->changed.notify_one();
}

}  // namespace poolchaos
