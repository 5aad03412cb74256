#pragma once

#include "harness/lab/shaper.hpp"
#include "harness/scenario/node.hpp"

namespace poolchaos {

/// From the `delay`, `jitter`, `loss` and `rate` of a `shape`.
LinkQuality read_link_quality(const Node& node);

}  // namespace poolchaos
