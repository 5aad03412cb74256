#pragma once

#include <pugixml.hpp>

#include "harness/host/toolchains/jdk.hpp"
#include "harness/scenario/pool.hpp"

// What the builds of all the Java drivers share.
namespace poolchaos {

struct Jar {
  std::string name;
  std::string version;
  Path file;
};

/// Adds "group:artifact" and the version, if there is one, to a node of a POM. Returns that node.
pugi::xml_node add_coordinates(pugi::xml_node node, const std::string& name, const std::string& version = "");

/// Has Maven fetch the libraries in that scope of the project in `folder`. It uses the user's settings, but a
/// repository in the cache, since the user may have no home that Java can find.
std::vector<Jar> resolve_jars(const Jdk& jdk, const Path& cache, const Path& folder,
                              const std::string& scope);

/// Compiles all below those folders into `folder`/classes, for Java 8.
void compile_java(const Jdk& jdk, const std::vector<Path>& sources, const Names& class_path,
                  const Path& folder);
/// The same for a driver, with the shared sources.
void compile_driver(const Jdk& jdk, const Path& sources, const std::vector<Jar>& jars, const Path& folder);
/// As build_inputs(), with the shared sources.
std::string java_inputs(const Path& sources, const Pool& pool);

/// Flags for a quick start and few wake-ups, which the warp clock pays for; and then the user's, which win.
Names jvm_options(const Pool& pool);

}  // namespace poolchaos
