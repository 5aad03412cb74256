#pragma once

#include "harness/base/json.hpp"
#include "harness/base/time.hpp"

// Changes to a pool file, and what the pool's library calls them.
namespace poolchaos {

/// A descriptor's patch, with the length in the units that it asks for.
Json filled_in(Json patch, Duration length);

/// The patch with the library's own settings in place of portable timeouts, where it has such settings and
/// the pool's file does not use those portable keys itself. `held` are the settings that the running pool
/// reports.
Json in_native_settings(Json patch, const Json& descriptor, const Json& pool, const Json& held);

/// For each key of the pool file that differs: its `key`, and its values `from` and `to`, which may be null.
Json changes_between(const Json& before, const Json& after);

/// The same, each also with the library's name for the `setting`, or words for what the code must do.
Json named_changes(const Json& descriptor, const Json& before, const Json& after);

}  // namespace poolchaos
