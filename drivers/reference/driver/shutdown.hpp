#pragma once

#include <cstdint>
#include <set>

namespace poolchaos::reference {

enum class ShutdownOrder {
  drain,  // finish the calls in flight, then close the pool
  race,   // close the pool while they are still running
};

// Decides how the application around the pool stops. It has no I/O, clock or lock.
class Shutdown {
 public:
  explicit Shutdown(ShutdownOrder order = ShutdownOrder::drain) : order_(order) {}

  // Every operation of a worker shows that it is in a call.
  void operation_started(std::int64_t worker) { in_flight_.insert(worker); }
  void call_ended(std::int64_t worker) { in_flight_.erase(worker); }
  void request() { requested_ = true; }

  bool requested() const { return requested_; }
  bool finished() const { return requested_ && in_flight_.empty(); }
  bool closes_pool() const { return order_ == ShutdownOrder::race ? requested_ : finished(); }

 private:
  ShutdownOrder order_;
  std::set<std::int64_t> in_flight_;
  bool requested_ = false;
};

}  // namespace poolchaos::reference
