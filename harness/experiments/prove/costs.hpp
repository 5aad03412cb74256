#pragma once

#include "harness/experiments/prove/failure.hpp"

namespace poolchaos {

/// Measures on the warp clock what the pool does to healthy work `before` and `after` it is fixed, or says
/// why that is `not_measured`. docs/proofs.md has the method.
Json measure_costs(const Failure& failure, const Json& fixed_pool, Trials& trials);

}  // namespace poolchaos
