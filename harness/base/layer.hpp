#pragma once

#include <string>

#include "harness/base/text.hpp"
#include "harness/base/time.hpp"

namespace poolchaos {

/// A timeout layer, by its public name.
using Layer = std::string;

/// The layers that a pool configures.
inline const Names kPoolLayers{"acquire", "connect", "validation", "statement", "transaction", "socket"};

/// Those, then the client's kernel giving up and the server's own timeouts.
inline const Names kLayers{"acquire",     "connect", "validation", "statement",
                           "transaction", "socket",  "os",         "server"};

/// The least tolerance, and the most that the harness may be late with an action of the scenario.
inline constexpr Duration kLeastTolerance = 100ms;

/// How far from its configured length a timeout may fire: the larger of 100 ms and 5%.
inline Duration default_tolerance(Duration expected) {
  return std::max(kLeastTolerance, expected / 20);
}

}  // namespace poolchaos
