#pragma once

#include <map>
#include <string>

#include "harness/base/layer.hpp"
#include "harness/scenario/node.hpp"

namespace poolchaos {

/// One pool configuration under test.
struct Pool {
  std::string name;
  std::string driver;
  /// Whose tools build the driver: "jdbc", "go", "python" or "node". Empty for the others.
  std::string ecosystem;
  /// Exact versions, by the ecosystem's own names. Both are safe to pass to its tools.
  std::map<std::string, std::string> libraries;
  /// The program and arguments of the `command` driver, or of a `program`.
  Names command;
  /// Which database driver, if the pool does not leave that to its own driver.
  std::string connector;
  std::map<Layer, Duration> timeouts;
  /// As a pool file that works from any folder.
  Json file;
  /// As the driver protocol's `open` carries it.
  Json request;
  /// "file:line: place", for messages.
  std::string where;

  /// Whether it is a whole application, which speaks no driver protocol.
  bool is_program() const { return driver == "program"; }
};

extern const Names kPoolKeys;
/// Those of them that say which driver runs, and not how its pool is set up.
extern const Names kDriverKeys;
Names driver_names();

Pool read_pool(const Node& node, const std::string& default_name);

/// Reads a pool file, in which a scenario's `params` may be used. It is named `name`, or else after the file,
/// unless it names itself.
Pool load_pool(const Path& file, const Json& params, const std::string& name = "");

}  // namespace poolchaos
