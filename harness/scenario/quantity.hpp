#pragma once

#include "harness/scenario/node.hpp"

namespace poolchaos {

/// A positive duration that is a whole number of them.
long long read_milliseconds(const Node& value);
/// Bytes, from "500B", "64KiB" or "1.5MB".
long long read_size(const Node& node);
/// Bytes a second, from "2Mbit" or "250kB/s".
long long read_rate(const Node& node);
/// From 0 to 1, from "0.5%".
double read_share(const Node& node);

/// What a poor link does to each packet.
struct LinkQuality {
  Duration delay{};
  /// Up to this much is added to the delay or taken off it, evenly spread.
  Duration jitter{};
  double loss = 0;
  /// Bytes a second, or 0 for no limit.
  long long rate = 0;
};

/// Each combination of them has a queue.
inline constexpr size_t kMostShapesAtOnce = 5;

/// From the `delay`, `jitter`, `loss` and `rate` of a `shape`.
LinkQuality read_link_quality(const Node& node);

}  // namespace poolchaos
