#pragma once

#include "harness/project/data_source.hpp"

namespace poolchaos {

/// An application's pool, as the lab can run it.
struct LabPool {
  /// The `settings` and `connection` of a pool file.
  Json file = Json::object();
  LeftOut left_out;
  /// Whether it is set up not to write, which the lab leaves out.
  bool is_for_reading = false;
};

/// From what the pool holds, but for the server and the account. `names` is from jdbc_names().
LabPool to_lab_pool(const Configuration& configuration, const DataSource& source, const Json& held,
                    const Json& names);

/// Adds the keys below spring.datasource that belong to none of the sources. `names` are the first one's.
void list_stray_spring_keys(const Configuration& configuration, const std::vector<DataSource>& sources,
                            const Json& names, LeftOut& left_out);

/// What the pool holds for that one of `names`' settings; null if that cannot be read back.
Json held_setting(const Json& values, const std::string& name, const Json& names);

}  // namespace poolchaos
