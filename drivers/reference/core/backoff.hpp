#pragma once

#include <algorithm>

#include "drivers/reference/core/config.hpp"

namespace poolchaos::reference {

// Spaces connects out after a failure. It has no I/O and no clock.
class Backoff {
 public:
  explicit Backoff(BackoffRange range) : range_(range) {}

  TimePoint not_before() const { return not_before_; }

  // The pause doubles for each retry, not for each failure, so connects that fail together count once. A
  // retry holds the next one back for one pause and no longer, even if it never ends.
  void attempted(TimePoint now) {
    if (pause_) pause_for(std::min(2 * *pause_, range_.max), now);
  }

  void failed(TimePoint now) { pause_for(pause_.value_or(range_.initial), now); }

  void reset() { *this = Backoff(range_); }

 private:
  void pause_for(Duration pause, TimePoint now) {
    pause_ = pause;
    not_before_ = now + pause;
  }

  BackoffRange range_;
  Timeout pause_;  // empty while connects succeed
  TimePoint not_before_;
};

}  // namespace poolchaos::reference
