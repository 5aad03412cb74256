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

}  // namespace poolchaos
