#pragma once

#include "harness/base/json.hpp"
#include "harness/base/time.hpp"
#include "harness/result/proof.hpp"

// Changes to a pool file, and what the pool's library calls them.
namespace poolchaos {

/// A descriptor's patch, with the length in the units that it asks for.
Json filled_in(Json patch, Duration length);

/// The patch with the library's own settings in place of portable timeouts, where it has such settings and
/// the pool's file does not use those portable keys itself. `held` are the settings that the running pool
/// reports.
Json in_native_settings(Json patch, const Json& descriptor, const Json& pool, const Json& held);

/// Each key of the pool file that differs.
std::vector<Change> changes_between(const Json& before, const Json& after);

/// The same, each with its `setting`.
std::vector<Change> named_changes(const Json& descriptor, const Json& before, const Json& after);

}  // namespace poolchaos
