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

enum class Protocol { mysql, postgresql };

/// A server is three things. This says which protocol it speaks; under the same name, a file in job/engines
/// says how it runs, and one in lab/servers how it is asked.
struct EngineKind {
  std::string name;
  std::string title;
  Protocol protocol;
  int port;
  std::string password = kAccount;

  /// As URLs and descriptors have it.
  std::string protocol_name() const { return protocol == Protocol::postgresql ? "postgresql" : "mysql"; }
};

/// The first is the default.
inline const std::vector<EngineKind> kEngines{{"mariadb", "MariaDB", Protocol::mysql, 3306},
                                              // With a password, a first login without TLS needs the server's
                                              // RSA key, which most drivers refuse to ask for.
                                              {"mysql", "MySQL", Protocol::mysql, 3306, ""},
                                              {"postgresql", "PostgreSQL", Protocol::postgresql, 5432}};

}  // namespace poolchaos
