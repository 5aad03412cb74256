#pragma once

#include "harness/experiments/prove/failure.hpp"

namespace poolchaos {

/// Finds the faults that a failed check needs, by running without each. It gives `entry` its causes, which
/// are enough together and each needed, and the undecided ones. `fixed_pool` is null if there is none.
/// A fault is needed if the check passes `tries` times without it.
void find_causes(const Failure& failure, size_t check, const Json& fixed_pool, size_t tries, Trials& trials,
                 CheckResult& entry);

}  // namespace poolchaos
