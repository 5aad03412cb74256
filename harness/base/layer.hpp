#pragma once

#include <string>

#include "harness/base/text.hpp"

namespace poolchaos {

/// A timeout layer, by its public name.
using Layer = std::string;

/// The layers that a pool configures.
inline const Names kPoolLayers{"acquire", "connect", "validation", "statement", "transaction", "socket"};

/// Those, then the client's kernel giving up and the server's own timeouts.
inline const Names kLayers{"acquire",     "connect", "validation", "statement",
                           "transaction", "socket",  "os",         "server"};

}  // namespace poolchaos
