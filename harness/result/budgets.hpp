#pragma once

#include "harness/base/time.hpp"

namespace poolchaos {

/// The longest that a call may take, and how soon calls must succeed again.
struct Budgets {
  Duration hang = 1min;
  Duration recovery = 1min;

  bool operator==(const Budgets&) const = default;
};

}  // namespace poolchaos
