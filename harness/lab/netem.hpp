#pragma once

#include "harness/lab/shaper.hpp"

namespace poolchaos {

/// Shaping by the kernel's netem, on each of the router's links. Null if the kernel has none.
std::unique_ptr<ShapingBackend> try_netem(Firewall& firewall, size_t servers);

}  // namespace poolchaos
