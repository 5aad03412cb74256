#pragma once

#include "harness/project/framework.hpp"

namespace poolchaos {

/// One change to a data source, which some key may or may not be able to make.
struct ConfigChange {
  enum class Kind { setting, property, property_in_url, key };

  const DataSource* source = nullptr;
  Kind kind = Kind::setting;
  /// Of the pool's setting or the database driver's property, or the whole key.
  std::string name;
  Json value;
};

/// What a patch of its pool file asks of the pool's settings and the driver's properties. `names` is from
/// jdbc_names().
std::vector<ConfigChange> config_changes_for(const Json& patch, const Framework& framework,
                                             const DataSource& source, const Json& names);

/// The keys that should make them true.
NewValues keys_for(const std::vector<ConfigChange>& wanted, const Configuration& configuration);

}  // namespace poolchaos
