#pragma once

#include "harness/base/time.hpp"
#include "harness/experiments/spring/data_source.hpp"

namespace poolchaos {

/// A data source as a pool file, and how it came to be that.
struct BoundPool {
  /// The `settings`, `connection` and `timeouts` of the file.
  Json file = Json::object();
  /// The key that gave each, by "settings.NAME", "connection.NAME" or "timeouts.LAYER".
  std::map<std::string, std::string> keys;
  /// What was left out, each as "file:line: key: reason".
  Names ignored;
};

/// Sets the pool up as Spring Boot would, but for the server and the account. `names` is from jdbc_names().
BoundPool bind_pool(const Configuration& configuration, const DataSource& source, const Json& names);

/// The keys by which an application limits its statements, each with its unit.
struct StatementKey {
  /// A configuration that has keys below this uses that framework.
  std::string framework;
  std::string key;
  Duration unit;
};
/// The last is for an application that shows no other.
const std::vector<StatementKey>& statement_keys();

}  // namespace poolchaos
