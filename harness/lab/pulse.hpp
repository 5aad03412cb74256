#pragma once

#include "harness/history/recorder.hpp"
#include "harness/job/outbox.hpp"

namespace poolchaos {

/// The harness's watch on its own lateness, from time zero on.
///
/// On the real clock it wakes often, to see whether it is woken on time. On the warp clock that would cost
/// most of the speed, and the host cannot hold the guest's clock up except through its files; so there it
/// records what the guest's brake reports, and now and then tells the supervisor the time.
class Pulse {
 public:
  Pulse(EventLoop& loop, Outbox& outbox, Recorder& recorder, bool warp);

 private:
  void beat();
  void tell_time();
  void watch_host_waits();

  EventLoop& loop_;
  Outbox& outbox_;
  Recorder& recorder_;
  EventLoop::Handle timer_;
  LineSplitter lines_;
  bool counting_ = false;
  std::optional<Reader> host_waits_;
};

}  // namespace poolchaos
