#pragma once

#include <optional>

#include "drivers/reference/core/types.hpp"

namespace poolchaos::reference {

enum class Reaction {
  none,    // keep waiting
  cancel,  // ask the server to stop the statement, and keep waiting for its answer
  abort,   // stop waiting, which costs the connection
};

struct Expiry {
  Layer layer;
  Reaction reaction;

  bool operator==(const Expiry&) const = default;
};

// The timers of one operation on one connection: which fires next, what follows, and whose error the caller
// gets. It has no I/O and no clock.
class Timers {
 public:
  explicit Timers(const Timeouts& timeouts) : timeouts_(timeouts) {}

  // Runs the layer's configured timeout, if it has one, from `now`.
  void start(Layer layer, TimePoint now) { set(layer, deadline_after(now, timeouts_[layer])); }
  // For a deadline that began before this operation. An empty one stops the timer.
  void set(Layer layer, Deadline deadline) { deadlines_[layer] = deadline; }

  Deadline next_deadline() const;
  // Fires the earliest timer that is due. Call it until it returns nothing. Nothing fires after an abort.
  std::optional<Expiry> expire(TimePoint now);

  bool fired(Layer layer) const { return fired_[layer]; }
  bool aborted() const { return aborted_by_.has_value(); }

  // Turns the back end's outcome into the caller's. An error gets a layer only if that timer caused it. A
  // success that raced with a timer stands, because its effects do, unless it is `uncommitted` work of a
  // transaction that has expired.
  Outcome judge(Outcome outcome, bool uncommitted) const;

 private:
  std::optional<Layer> earliest() const;

  Timeouts timeouts_;
  PerLayer<Deadline> deadlines_;
  PerLayer<bool> fired_;
  std::optional<Layer> cancelled_by_;
  std::optional<Layer> aborted_by_;
};

// The pool's own error for a layer that has a timeout.
Error timeout_error(Layer layer, const Timeouts& timeouts);

}  // namespace poolchaos::reference
