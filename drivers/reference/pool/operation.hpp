#pragma once

#include <functional>

#include "drivers/reference/core/timers.hpp"
#include "drivers/reference/pool/backend.hpp"
#include "drivers/reference/pool/interrupt.hpp"
#include "drivers/reference/pool/observers.hpp"

namespace poolchaos::reference {

// Runs the timers of one back-end call against the real clock, on the calling thread. It starts the
// `connect` and `socket` timers itself; the caller starts the others.
class Operation final : public Waiter {
 public:
  // Raising `interrupt` aborts the operation without any timeout.
  Operation(const Timeouts& timeouts, BorrowerObserver& observer, const Interrupt* interrupt = nullptr)
      : timers_(timeouts), observer_(observer), interrupt_(interrupt) {}

  Timers& timers() { return timers_; }
  // `cancel` is called at most once, and must neither block nor throw.
  void on_cancel(std::function<void()> cancel) { cancel_ = std::move(cancel); }

  void connect_issued(const Endpoint& endpoint) override;
  bool wait(int descriptor, Awaited awaited) override;
  void progress() override { fire_due_timers(); }

 private:
  void fire_due_timers();

  Timers timers_;
  BorrowerObserver& observer_;
  const Interrupt* interrupt_;
  std::function<void()> cancel_;
};

}  // namespace poolchaos::reference
