#pragma once

#include "drivers/reference/core/types.hpp"

namespace poolchaos::reference {

// A moment on a clock that is only a number.
inline TimePoint at(int ms) {
  return TimePoint() + Duration(ms);
}

}  // namespace poolchaos::reference
