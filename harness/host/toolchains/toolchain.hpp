#pragma once

#include "harness/os/files.hpp"
#include "harness/scenario/pool.hpp"

namespace poolchaos {

/// The command that starts a pool's driver for that engine. On first use it fetches the pool's libraries and
/// builds the driver, into the cache. Throws, with what to install, if a tool or a version is missing.
Names driver_command(const Pool& pool, const std::string& engine);

/// Each does that for one ecosystem. `cache` is the user's cache folder.
Names jdbc_command(const Pool& pool, const std::string& engine, const Path& cache);
Names jvm_command(const Pool& pool, const std::string& engine, const Path& cache);
Names ruby_command(const Pool& pool, const std::string& engine, const Path& cache);
Names go_command(const Pool& pool, const std::string& engine, const Path& cache);
Names python_command(const Pool& pool, const std::string& engine, const Path& cache);
Names node_command(const Pool& pool, const std::string& engine, const Path& cache);

/// Each throws, with what to install, if the machine has none that is new enough.
Path find_maven();
Path find_go();
Path find_python();
Path find_node();
Path find_ruby();

/// A program that starts the server of that engine, on the port in its one argument. It is built with the
/// driver of the same name.
Path java_server(const std::string& engine);

/// The user's cache folder. Throws, saying that `needer` needs one, if there is none.
Path required_cache(const std::string& needer);

/// What a JDBC pool's libraries take: `settings`, each with its kind ("number", "flag", "duration", "list" or
/// "text"), and the names of the `connection` properties.
Json jdbc_names(const Pool& pool, const std::string& engine);

/// The reference pool's driver on that client library, or on the one that the build found. Throws if it is
/// missing.
Path reference_driver(const std::string& connector = "");

/// Whether a library that is none of a pool's `own` can be a further dependency: it is no slip for one of
/// those, no variant of one, and no other pool or connector.
bool may_be_further(const std::string& name, const Names& own);

/// The folder drivers/ECOSYSTEM.
Path driver_sources(const std::string& ecosystem);

/// The names and contents of all its files, and the libraries that the pool asks for: a build's inputs, for
/// cached().
std::string build_inputs(const Path& sources, const Pool& pool);

}  // namespace poolchaos
