#pragma once

#include <sys/types.h>

#include <set>

#include "harness/history/recorder.hpp"
#include "harness/os/event_loop.hpp"

namespace poolchaos {

/// Records the anonymous memory of the driver and of the processes that it starts, at even steps through the
/// run and at each of `also_at`.
class MemoryWatch {
 public:
  MemoryWatch(EventLoop& loop, Recorder& recorder, pid_t driver, Duration duration,
              const std::vector<Duration>& also_at);

  void sample();

 private:
  void arm();

  EventLoop& loop_;
  Recorder& recorder_;
  pid_t driver_;
  std::set<Duration> due_;
  EventLoop::Handle timer_;
};

}  // namespace poolchaos
