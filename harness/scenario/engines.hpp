#pragma once

#include "harness/scenario/node.hpp"

namespace poolchaos {

inline constexpr const char* kDatabaseHost = "db.test";
/// The name that leads to one server, wherever kDatabaseHost does.
inline std::string host_of(const std::string& server) {
  return server + "." + kDatabaseHost;
}

/// The database and user that every pool logs in with.
inline constexpr const char* kAccount = "poolchaos";

enum class Protocol { mysql, postgresql, redis, thrift };

/// A server is three things. This says which protocol it speaks; under the same name, a file in job/engines
/// says how it runs, and one in lab/servers how it is asked.
struct EngineKind {
  std::string name;
  std::string title;
  Protocol protocol;
  int port;
  std::string password = kAccount;
  /// A `read`, where the server is not the harness's own.
  std::string plain_read = "SELECT 1";
  /// What has no meaning on it, as Scenario::uses() names that.
  Names lacks;
  /// If not, it has neither of those files, and the host provides its program.
  bool is_administered = true;
  /// It may take this many times the start limit.
  int slowness = 1;

  bool speaks_sql() const { return protocol == Protocol::mysql || protocol == Protocol::postgresql; }
  /// Whether a statement can carry a comment, which the server's list of sessions then shows.
  bool has_comments() const { return speaks_sql(); }
  /// As URLs and descriptors have it.
  std::string protocol_name() const { return protocol == Protocol::mysql ? "mysql" : name; }
};

/// The first is the default.
inline const std::vector<EngineKind> kEngines{
    {"mariadb", "MariaDB", Protocol::mysql, 3306},
    // With a password, a first login without TLS needs the server's RSA key, which most drivers refuse to ask
    // for.
    {"mysql", "MySQL", Protocol::mysql, 3306, ""},
    {"postgresql", "PostgreSQL", Protocol::postgresql, 5432},
    {"redis",
     "Redis",
     Protocol::redis,
     6379,
     kAccount,
     "PING",
     {"lock", "slow in a transaction", "sync", "replica under tls", "sql"}},
    {"metastore",
     "The Hive metastore",
     Protocol::thrift,
     9083,
     "",
     "get_all_databases",
     {"write", "slow", "fetch", "lock", "transaction", "tls", "sql", "freeze", "stall"},
     false,
     20}};

/// The engines that can take one another's place in a scenario.
inline Names administered_engines() {
  Names names;
  for (const EngineKind& engine : kEngines) {
    if (engine.is_administered) names.push_back(engine.name);
  }
  return names;
}

}  // namespace poolchaos
