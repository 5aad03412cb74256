#include "harness/job/account.hpp"

#include <event2/http.h>

#include "harness/base/error.hpp"

namespace poolchaos {

std::string url_encoded(const std::string& text) {
  const std::unique_ptr<char, void (*)(void*)> encoded(evhttp_encode_uri(text.c_str()), std::free);
  return encoded.get();
}

Account account_of(const Scenario& scenario, const Dependency& dependency) {
  const auto external = std::ranges::find_if(scenario.servers, [&](const ServerSpec& server) {
    return server.kind == ServerSpec::Kind::external && contains(dependency.servers, server.name);
  });
  if (external == scenario.servers.end()) return {kAccount, dependency.engine_kind().password, kAccount};
  const char* password =
      external->password_variable.empty() ? "" : std::getenv(external->password_variable.c_str());
  if (password == nullptr) {
    throw Error("{} is not set; it is to hold the password for server \"{}\"", external->password_variable,
                external->name);
  }
  return {external->user, password, external->database};
}

std::map<std::string, std::string> database_variables(const Scenario& scenario) {
  const Dependency& target = scenario.target();
  const Account account = account_of(scenario, target);
  const EngineKind& engine = target.engine_kind();
  const auto filled = [&](const std::string& form, const Account& with, const std::string& url = "") {
    return fmt::format(fmt::runtime(form), fmt::arg("scheme", engine.protocol_name),
                       fmt::arg("host", target.name), fmt::arg("port", engine.port),
                       fmt::arg("user", with.user), fmt::arg("password", with.password),
                       fmt::arg("database", with.database), fmt::arg("url", url));
  };
  const Account encoded{url_encoded(account.user), url_encoded(account.password),
                        url_encoded(account.database)};
  const std::string url = filled(engine.protocol().url, encoded);
  std::map<std::string, std::string> variables{{"POOLCHAOS_ENGINE", engine.name},
                                               {"POOLCHAOS_HOST", target.name},
                                               {"POOLCHAOS_PORT", std::to_string(engine.port)},
                                               {"POOLCHAOS_USER", account.user},
                                               {"POOLCHAOS_PASSWORD", account.password},
                                               {"POOLCHAOS_DATABASE", account.database},
                                               {"DATABASE_URL", url}};
  if (engine.protocol().speaks_sql)
    variables["POOLCHAOS_JDBC_URL"] = "jdbc:" + engine.name + filled("://{host}:{port}/{database}", encoded);
  for (const auto& [name, form] : engine.protocol().variables) variables[name] = filled(form, account, url);
  return variables;
}

}  // namespace poolchaos
