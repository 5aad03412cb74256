#pragma once

#include "harness/project/framework.hpp"

namespace poolchaos {

/// Properties by their exact keys.
using PropertyMap = std::map<std::string, Property>;

/// The YAML and .properties files of a stage, each read as it stands.
class PropertyFiles {
 public:
  /// What it learns of them goes into `configuration`: which were used, their passwords and their profiles.
  PropertyFiles(const Stage& stage, const ApplicationOptions& options, Configuration& configuration);

  /// In the order of the file. Throws if it is not valid.
  std::vector<Property> of(const Path& staged);
  /// The user's file, which counts as used from now on.
  Property place_of(const Path& staged);
  /// From `--property`, the environment, `--config` or else `known`.
  std::optional<Property> look_up(const std::string& key, const PropertyMap& known);
  /// With a value for each of its placeholders that has one. One that is a placeholder as a whole takes on
  /// the place of what fills it, since a change belongs there.
  /// A default follows `default_mark`, which in Tomcat is ":-".
  Property filled(Property property, const PropertyMap& known, std::string_view default_mark = ":",
                  int depth = 0);

  const Stage& stage;
  const ApplicationOptions& options;
  Configuration& configuration;
  /// Of a project on Quarkus: its keys for a JDBC pool, with their defaults.
  Json quarkus_keys;

 private:
  std::map<Path, Json> loaded_;
};

}  // namespace poolchaos
