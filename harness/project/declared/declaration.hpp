#pragma once

#include <functional>

#include "harness/project/declared/property_files.hpp"

namespace poolchaos {

/// Among a declaration's settings, the database driver's properties follow this and a dot.
inline constexpr const char* kDriverProperties = "connectionProperties";

/// A pool as some file declares it.
struct Declaration {
  std::string name;
  /// What `--property` puts before a setting's name. By default its name.
  std::string prefix;
  /// Null if poolchaos does not run it; then the last note says why.
  const JavaPool* pool = nullptr;
  /// As read_with_spring() makes pools: "setters", "jndi", "factory" or "prefixed". Or "quarkus".
  std::string by;
  /// The only one, or the one with its framework's usual name.
  bool is_primary = false;
  bool is_the_servers = false;
  /// What shows the database where the URL does not: a class's name, or a word.
  std::string driver;
  /// Under the pool's own names, as in "maxWait", "dataSourceProperties.ssl" or "initSqls[0]".
  std::vector<Property> settings;
  /// Quarkus's, by the settings that this release has; empty where it gives none.
  std::map<std::string, std::string> defaults;
  Names notes;
  LeftOut left_out;
  /// Quarkus's, with their keys as the file would have them.
  std::vector<MigrationTool> migration_tools;

  /// The file's own key and text for a setting and its value.
  std::function<std::pair<std::string, std::string>(const std::string&, const std::string&)> spell;
  /// New settings go beside this. In XML they go before one of the `lines`, as `pattern` has it.
  Property anchor;
  std::vector<size_t> lines;
  std::string pattern;
};

/// Each reads one of the stage's files, and gives nothing if that is of another kind.
std::vector<Declaration> spring_beans_in(const Path& file, PropertyFiles& files);
std::vector<Declaration> tomcat_resources_in(const Path& file, PropertyFiles& files);
std::vector<Declaration> pool_properties_in(const Path& file, PropertyFiles& files);
/// Reads them all.
std::vector<Declaration> quarkus_data_sources(PropertyFiles& files);

/// Null if none of declared_pools() has that value under that key of its descriptor.
const JavaPool* declared_pool(const char* key, const std::string& value);

/// Takes HikariCP's "dataSource.NAME" and "dataSourceClassName" for what they mean.
void understand_hikari_names(Declaration& declaration);

}  // namespace poolchaos
