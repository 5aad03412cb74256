#pragma once

#include "harness/project/data_source.hpp"

namespace poolchaos {

/// Flyway or Liquibase, which take their connection from the pool unless they are given an account.
struct MigrationTool {
  std::string title;
  /// Its keys for a connection of its own. Without `url_key` it takes the data source's URL.
  std::string url_key;
  std::string user_key;
  std::string password_key;
  /// What those hold now; none if they are not set.
  std::optional<std::string> url;
  std::optional<std::string> user;
  /// Placeholders for the data source's own. The last two are empty if its URL has the account.
  std::string pools_url;
  std::string pools_user;
  std::string pools_password;
  /// Why no key can give it a connection; empty if one can.
  std::string obstacle;
};

/// The titles of those that the project has among its libraries.
Names migration_tools_of(const Stage& stage);

/// The keys that give the tool the connection that it has today, whatever is `proposed` for the pool. There
/// are none if it has its own already. Throws, with the reason, if no keys can.
NewValues keys_for_own_connection(const MigrationTool& tool, const DataSource& source,
                                  const Configuration& configuration, const NewValues& proposed);

}  // namespace poolchaos
