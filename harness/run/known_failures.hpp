#pragma once

#include "harness/scenario/scenario.hpp"

namespace poolchaos {

/// The checks that a file given to --expect says must fail for this scenario and pool. The file's
/// `expect_fail` maps a scenario's name to a list of checks, for any pool, or to pool names with a list each.
Names known_failures(const Node& file, const Scenario& scenario, const std::string& pool);

}  // namespace poolchaos
