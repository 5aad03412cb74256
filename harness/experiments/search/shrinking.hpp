#pragma once

#include "harness/experiments/search/plot.hpp"

namespace poolchaos {

/// Is given some plots, and answers with the position of the first that still fails, if one does.
using FirstThatFails = std::function<std::optional<size_t>(const std::vector<Plot>&)>;

/// Takes out faults, work and keys, and rounds times, wherever that keeps the plot fair and
/// failing. It asks about up to `at_once` plots at a time.
Plot shrunk(Plot plot, size_t at_once, const FirstThatFails& first_that_fails);

}  // namespace poolchaos
