#pragma once

#include <deque>

#include "harness/os/stream.hpp"

namespace poolchaos {

/// The way to a driver, which reads its requests in order and starts a thread for each new worker.
///
/// If calls that hold a connection had to queue behind those thread starts, they would keep it for longer,
/// more calls would pile up and need threads, and the pool's throughput would collapse. So a new worker's
/// first request waits here until the driver has read all before it.
class RequestPipe {
 public:
  RequestPipe(EventLoop& loop, Fd pipe);

  /// A request with no worker concerns them all, and overtakes none.
  void send(std::string line, std::optional<int> worker);

 private:
  void let_in(size_t count);

  EventLoop& loop_;
  int pipe_;
  Writer writer_;
  int workers_known_ = 0;
  std::deque<std::string> first_requests_;
  EventLoop::Handle on_empty_;
};

}  // namespace poolchaos
