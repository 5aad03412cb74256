#pragma once

#include <set>

#include "harness/base/json.hpp"
#include "harness/project/configuration.hpp"
#include "harness/project/stage.hpp"

namespace poolchaos {

/// A pool that a framework can set up.
struct JavaPool {
  /// Its group of keys, below a Spring Boot data source's.
  std::string section;
  std::string driver;
  std::string class_name;
  /// Its key for the database driver's properties: a map, or else one text of "a=b;c=d". Empty if only the
  /// URL takes them.
  std::string connection_key;
  /// The `spring` or `declared` of its descriptor.
  Json descriptor;

  bool connection_is_map() const { return descriptor.value("connection_is_map", false); }
  bool is_default() const { return descriptor.value("is_default", false); }
  /// Whether that class is one of its library's.
  bool owns(const std::string& name) const { return name.starts_with(descriptor.value("package", "")); }
};

/// Spring Boot's, in the order in which their keys decide, where nothing else does.
const std::vector<JavaPool>& spring_pools();
/// Those of other frameworks.
const std::vector<JavaPool>& declared_pools();

/// Where in a configuration a pool is.
struct DataSource {
  /// Spring Boot's or Druid's starter, dynamic-datasource's, or a bean of the application's.
  enum class Maker { starter, dynamic, code };

  std::string name;
  Maker maker = Maker::starter;
  std::string prefix;
  /// Where a starter makes it in a project, a guess until that has run.
  const JavaPool* pool = nullptr;
  /// Empty if it cannot be audited; then the notes say why.
  std::string connector;
  /// The key of the JDBC URL; empty if there is none.
  std::string url_key;
  /// What the user should know of how it was found.
  Names notes;
  /// Where the pool's own settings are, weakest first. New ones go under the last.
  Names prefixes;
  /// Those of them that the application's code is only guessed to bind, and the keys below those that it
  /// names.
  Names guessed;
  std::set<std::string> named_in_code;

  /// Whether it is certainly the one that the framework's own beans use.
  bool is_primary = false;
  /// Whether the pool's library comes with the application server, and not with the project.
  bool is_the_servers = false;

  /// Whether the key would protect the pool, and only a guess says that it reaches it.
  bool is_unread_protection(const std::string& key) const;
};

/// What a configuration has and the audit leaves out, each as "file:line: key: reason".
struct LeftOut {
  /// What may bear on the result, or is a mistake.
  Names notable;
  Names harmless;
};

/// What the user may say about it. Each may be empty.
struct DataSourceHints {
  std::string prefix;
  std::string driver;
  std::string engine;
};

/// The drivers that Spring Boot's properties can describe.
Names spring_drivers();

/// From the URL, or else from the name of the `driver` class. Throws if it is none that poolchaos runs.
std::string choose_connector(const Configuration& configuration, const Stage& stage,
                             const std::string& driver, const DataSourceHints& hints, DataSource& source);

/// Of those versions, the ones that a pool with that driver and connector can take.
Json libraries_for(const DataSource& source, const std::map<std::string, std::string>& versions);

struct SourceLibraries {
  /// As a pool file has them.
  Json versions = Json::object();
  Json assumed = Json::object();
};
/// The `pinned` ones, or else the project's, or else those that are assumed.
SourceLibraries libraries_of(const DataSource& source, const Stage& stage,
                             const std::map<std::string, std::string>& pinned);

/// Whether a key's value is a class that only the application has, or would bring in one.
bool needs_own_classes(const std::string& name, const std::string& value);

/// Whether a setting is about the server or the account, which in the lab are its own.
bool says_where_or_who(const std::string& name);

}  // namespace poolchaos
