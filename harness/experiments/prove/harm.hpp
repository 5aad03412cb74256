#pragma once

#include "harness/base/json.hpp"

// What keeps a change that passes from counting as a fix. Each function's words follow "it", and are empty if
// it finds no harm.
namespace poolchaos {

/// From the pool files alone: a short lifetime, or a cap on a connection's queries.
std::string harm_in_settings(const Json& descriptor, const Json& pool_before, const Json& pool_after);

/// From the results of the two pools, since a library may turn a protection off by itself.
std::string protections_lost(const Json& descriptor, const Json& result_before, const Json& result_after);

/// From what CostMeter gives.
std::string harm_in_costs(const Json& costs);

/// Orders changes that do no such harm; the least is best, and that of one with no cost is {}.
struct Burden {
  bool cuts_statements = false;
  /// The server's added load, in steps of 5%.
  long added_load = 0;

  auto operator<=>(const Burden&) const = default;
};
Burden burden_of(const Json& costs);

}  // namespace poolchaos
