#pragma once

#include "harness/scenario/pool.hpp"

namespace poolchaos {

/// The pool once for each combination of values. Each of `sweeps` is "PATH=VALUE,VALUE", where PATH leads to
/// a key of a pool file, as in "timeouts.socket". Each variant's name says what its values are.
std::vector<Pool> sweep_pool(const Pool& pool, const Names& sweeps);

}  // namespace poolchaos
