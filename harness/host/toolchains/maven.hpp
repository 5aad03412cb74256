#pragma once

#include "harness/host/toolchains/jdk.hpp"
#include "harness/scenario/pool.hpp"

// A part is a JDBC pool or a connector, by the name that a pool file gives it.
namespace poolchaos {

/// Throws if the pool pins a library that it does not use, and that cannot be a further dependency.
void check_java_libraries(const Pool& pool);

/// Its descriptor.
const Json& java_part(const Pool& pool, const std::string& part);
/// Those of the descriptor's `dependencies` that the pool's version needs.
std::vector<Json> java_dependencies(const Pool& pool);

/// A folder with driver.jar, each library's jar, and versions.json. Its lock also keeps Maven runs apart.
Path java_libraries(const Jdk& jdk, const Path& cache, const Pool& pool, const Names& parts);
Path jar_in(const Path& folder, const std::string& name);

/// Removes each file of a local repository that no longer matches its checksum, so that Maven fetches it
/// again. Maven itself checks a file only as it arrives.
void remove_damaged_artifacts(const Path& repository);

}  // namespace poolchaos
