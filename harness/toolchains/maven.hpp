#pragma once

#include "harness/scenario/pool.hpp"
#include "harness/toolchains/jdk.hpp"

// A part is a JDBC pool or a connector, by the name that a pool file gives it.
namespace poolchaos {

/// Throws if the pool pins a library that it does not use. It may pin every connector, so that it serves for
/// every engine, unless it has chosen one.
void check_java_libraries(const Pool& pool);

/// The part's present coordinates, and then its older ones.
const Names& coordinates_of(const std::string& part);

/// A folder with driver.jar, each library's jar, and versions.json. Its lock also keeps Maven runs apart.
Path java_libraries(const Jdk& jdk, const Path& cache, const Pool& pool, const Names& parts);
Path jar_in(const Path& folder, const std::string& name);

}  // namespace poolchaos
