#pragma once

#include "harness/base/json.hpp"
#include "harness/experiments/spring/configuration.hpp"

namespace poolchaos {

/// A pool that Spring Boot can set up from properties.
struct SpringPool {
  /// Its group of keys, below the data source's.
  std::string section;
  std::string driver;
  /// Where its classes are.
  std::string package;
  /// Its key for the database driver's properties: a map, or else one text of "a=b;c=d".
  std::string connection_key;
  /// The `spring` of its descriptor.
  Json descriptor;

  bool connection_is_map() const { return descriptor.value("connection_is_map", false); }
  bool is_default() const { return descriptor.value("is_default", false); }
};

/// Where in a configuration the pool under audit is.
struct DataSource {
  const SpringPool* pool = nullptr;
  std::string connector;
  /// Where the pool's own settings are, weakest first. New ones go under the last.
  Names prefixes;
  /// The key of the JDBC URL; empty if there is none.
  std::string url_key;
  /// What the user should know of how it was found.
  Names notes;
};

/// What the user may say about it. Each may be empty.
struct DataSourceHints {
  std::string prefix;
  std::string driver;
  std::string engine;
};

/// The drivers that Spring Boot's properties can describe.
Names spring_drivers();

/// Throws if there is none, or several to choose from.
DataSource find_data_source(const Configuration& configuration, const DataSourceHints& hints);

}  // namespace poolchaos
