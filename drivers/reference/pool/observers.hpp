// How the pool tells what it is doing. Observers are called from any thread, possibly under the pool's
// locks, so they must not call back into it.
#pragma once

#include <string_view>

#include "drivers/reference/core/actions.hpp"
#include "drivers/reference/core/types.hpp"

namespace poolchaos::reference {

enum class Phase { validate, connect };

// Hears about one borrower's work. The base class ignores it, which suits background work.
class BorrowerObserver {
 public:
  virtual ~BorrowerObserver() = default;

  virtual void phase_started(Phase /*phase*/, const Endpoint& /*endpoint*/) {}
  virtual void timed_out(Layer /*layer*/) {}
};

class PoolObserver {
 public:
  virtual ~PoolObserver() = default;

  virtual void discarded(const Endpoint& endpoint, std::string_view reason) = 0;
  // `total`, `idle` or `waiting` has changed.
  virtual void counts_changed(const PoolCounts& counts) = 0;
};

}  // namespace poolchaos::reference
