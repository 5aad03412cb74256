#include "harness/job/account.hpp"

#include <event2/http.h>

#include "harness/base/error.hpp"

namespace poolchaos {

std::string url_encoded(const std::string& text) {
  const std::unique_ptr<char, void (*)(void*)> encoded(evhttp_encode_uri(text.c_str()), std::free);
  return encoded.get();
}

Account account_of(const Scenario& scenario) {
  const ServerSpec* external = scenario.first_server(ServerSpec::Kind::external);
  if (external == nullptr) return {kAccount, scenario.engine_kind().password, kAccount};
  const char* password =
      external->password_variable.empty() ? "" : std::getenv(external->password_variable.c_str());
  if (password == nullptr) {
    throw Error("{} is not set; it is to hold the password for server \"{}\"", external->password_variable,
                external->name);
  }
  return {external->user, password, external->database};
}

std::map<std::string, std::string> database_variables(const Scenario& scenario) {
  const auto [user, password, database] = account_of(scenario);
  const EngineKind& engine = scenario.engine_kind();
  const std::string port = std::to_string(engine.port);
  const std::string place = fmt::format("{}:{}/{}", kDatabaseHost, port, url_encoded(database));
  std::map<std::string, std::string> variables{
      {"POOLCHAOS_ENGINE", engine.name},
      {"POOLCHAOS_HOST", kDatabaseHost},
      {"POOLCHAOS_PORT", port},
      {"POOLCHAOS_USER", user},
      {"POOLCHAOS_PASSWORD", password},
      {"POOLCHAOS_DATABASE", database},
      {"POOLCHAOS_JDBC_URL", fmt::format("jdbc:{}://{}", engine.name, place)},
      {"DATABASE_URL", fmt::format("{}://{}:{}@{}", engine.protocol_name(), url_encoded(user),
                                   url_encoded(password), place)}};
  if (!engine.speaks_sql()) variables.erase("POOLCHAOS_JDBC_URL");
  if (engine.protocol == Protocol::redis) {
    // Its databases go by number.
    std::string& url = variables.at("DATABASE_URL");
    url.erase(url.rfind('/'));
    variables["REDIS_URL"] = url;
  } else if (engine.protocol == Protocol::postgresql) {
    variables.insert({{"PGHOST", kDatabaseHost},
                      {"PGPORT", port},
                      {"PGUSER", user},
                      {"PGPASSWORD", password},
                      {"PGDATABASE", database}});
  } else if (engine.protocol == Protocol::mysql) {
    variables.insert({{"MYSQL_HOST", kDatabaseHost}, {"MYSQL_TCP_PORT", port}, {"MYSQL_PWD", password}});
    // From Connector/C 3.4, a client would otherwise refuse a server without TLS.
    variables["MARIADB_TLS_DISABLE_PEER_VERIFICATION"] = "1";
  }
  return variables;
}

}  // namespace poolchaos
