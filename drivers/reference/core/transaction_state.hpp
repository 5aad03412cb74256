#pragma once

#include "drivers/reference/core/types.hpp"

namespace poolchaos::reference {

// Where a borrower's transaction stands. It has no I/O and no clock.
class TransactionState {
 public:
  void begin(Deadline deadline) {
    stage_ = Stage::open;
    deadline_ = deadline;
  }

  void end() { stage_ = Stage::none; }

  // True once for each transaction that overruns: the caller reports it and rolls back.
  bool expire(TimePoint now) {
    if (!has_passed(deadline(), now)) return false;
    stage_ = Stage::expired;
    return true;
  }

  // Empty unless the timer is running.
  Deadline deadline() const { return open() ? deadline_ : std::nullopt; }
  bool open() const { return stage_ == Stage::open; }
  bool expired() const { return stage_ == Stage::expired; }

 private:
  enum class Stage {
    none,     // autocommit
    open,     // begun, and within its time
    expired,  // rolled back by the pool; statements are refused, or they would run in autocommit
  };

  Stage stage_ = Stage::none;
  Deadline deadline_;
};

}  // namespace poolchaos::reference
