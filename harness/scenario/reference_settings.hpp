#pragma once

#include "harness/scenario/node.hpp"

namespace poolchaos {

/// The bugs that the reference pool can be given on purpose.
extern const Names kReferenceDefects;

Names reference_setting_names();

/// Validates the reference pool's settings, and returns them as its driver takes them, with durations in
/// milliseconds.
Json read_reference_settings(const Node& settings);

}  // namespace poolchaos
