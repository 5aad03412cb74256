#pragma once

#include "harness/base/json.hpp"
#include "harness/project/project_build.hpp"

// The program in drivers/jvm/config-reader, which has Spring Boot read an application's configuration.
namespace poolchaos {

/// What stands in for a project's libraries: Spring Boot, and those of that pool file, which has a `driver`.
Libraries assumed_libraries(const Json& pool_file = {{"driver", "hikaricp"}, {"connector", "mariadb"}});

/// Starts Spring Boot in `folder` on those resources and libraries, with no database and no network.
///
/// The request has `set`, keys and values as on a command line; `without`, keys to take out;
/// `configurations`, the auto-configurations to run; `bind`, by name the `class` of a pool to make and the
/// `prefixes` to bind to it; `classes`, the pools' own; and `keys` to tell of even if no file has them.
///
/// The answer has the `failure`, outermost cause first. Or it has the active `profiles`; the `properties`,
/// the strongest first, each with `key`, `text`, `value`, `source`, and any `file` and `line`; and by name
/// the `pools`, each with `class`, and if that is known `url`, `connection`, `settings` and their `defaults`.
///
/// A request without `set` starts nothing. For each file of its `load`, the answer's `loaded` has the
/// `properties`, with `key`, `text` and `line`, or a `failure`. For each of `make` (a `class`, its `values`,
/// and `by` which means or `factory`), `made` has what the pool holds. For the jars in `quarkus`, it has that
/// release's keys and defaults.
Json read_with_spring(const Json& request, const std::vector<Path>& resources, const Libraries& libraries,
                      const Path& folder);

}  // namespace poolchaos
