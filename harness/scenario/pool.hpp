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
  /// The program and arguments of the `command` driver.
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
};

extern const Names kPoolKeys;

Pool read_pool(const Node& node, const std::string& default_name);

/// Reads a pool file, in which a scenario's `params` may be used. It is named `name`, or else after the file,
/// unless it names itself.
Pool load_pool(const Path& file, const Json& params, const std::string& name = "");

}  // namespace poolchaos
