#pragma once

#include "harness/base/json.hpp"
#include "harness/result/result.hpp"

// What keeps a change that passes from counting as a fix. Each function's words follow "it", and are empty if
// it finds no harm.
namespace poolchaos {

/// From the pool files alone: a short lifetime, or a cap on a connection's queries.
std::string harm_in_settings(const Json& descriptor, const Json& pool_before, const Json& pool_after);

/// From what the two pools ran with, since a library may turn a protection off by itself.
std::string protections_lost(const Json& descriptor, const RunSetup& setup_before,
                             const RunSetup& setup_after);

/// From what CostMeter gives.
std::string harm_in_costs(const Costs& costs);

/// Orders changes that do no such harm; the least is best, and that of one with no cost is {}.
struct Burden {
  bool cuts_statements = false;
  /// The server's added load, in steps of 5%.
  long added_load = 0;

  auto operator<=>(const Burden&) const = default;
};
Burden burden_of(const Costs& costs);

}  // namespace poolchaos
