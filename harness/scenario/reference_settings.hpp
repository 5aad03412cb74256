#pragma once

#include "harness/scenario/node.hpp"

namespace poolchaos {

Names reference_setting_names();

/// Validates the reference pool's `settings` and returns them as its driver takes them, with durations in
/// milliseconds. Checking here refuses a mistake before anything starts.
Json read_reference_settings(const Node& settings);

/// A duration that is a whole number of milliseconds, at least one.
long long read_milliseconds(const Node& value);

}  // namespace poolchaos
