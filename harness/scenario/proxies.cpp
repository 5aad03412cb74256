#include "harness/scenario/proxies.hpp"

#include <fmt/format.h>

#include "harness/base/pattern.hpp"

namespace poolchaos {
namespace {

/// Each becomes one line of a file, so none may hold a line break.
std::vector<std::pair<std::string, Json>> proxy_settings(const Node& node) {
  static const Pattern kSettingName("[A-Za-z][-A-Za-z0-9_. ]{0,100}");
  std::vector<std::pair<std::string, Json>> settings;
  if (!node.find("settings")) return settings;
  for (const auto& [name, value] : node.at("settings").members()) {
    if (!kSettingName.matches(name)) value.fail("is not the name of a setting");
    const bool is_plain = value.json().is_boolean() || value.json().is_number();
    if (!is_plain && value.text().find_first_of("\r\n") != std::string::npos) value.fail("expected one line");
    settings.emplace_back(name, value.json());
  }
  return settings;
}

std::string as_word(const Json& value) {
  if (value.is_boolean()) return value ? "1" : "0";
  return value.is_string() ? value.get<std::string>() : to_text(value);
}

/// Of two values the later counts, so the user's come after the defaults and before what the lab relies on.
Names pgbouncer_lines(const Node& node, const ServerSpec& server, const ServerSpec& backend) {
  const auto quoted = [](const std::string& text) {
    return "'" + replaced(replaced(text, "'", "''"), "\n", " ") + "'";
  };
  const Account account = server.account.value_or(Account{kAccount, kAccount, kAccount});
  Names hosts;
  std::ranges::transform(server.backends, std::back_inserter(hosts), host_of);
  Names lines{
      "[databases]",
      fmt::format("* = host={} port={} user={}{}", join(hosts, ","), backend.port, quoted(account.user),
                  account.password.empty() ? "" : " password=" + quoted(account.password)),
      "[pgbouncer]", "max_client_conn = 4096",
      // pgjdbc sends it.
      "ignore_startup_parameters = extra_float_digits"};
  for (const auto& [name, value] : proxy_settings(node))
    lines.push_back(fmt::format("{} = {}", name, as_word(value)));
  lines.insert(lines.end(),
               {"listen_addr = {address}", "listen_port = {port}", "unix_socket_dir =", "auth_type = any"});
  if (server.tls) {
    lines.insert(lines.end(), {"client_tls_sslmode = require", "client_tls_cert_file = {folder}/cert.pem",
                               "client_tls_key_file = {folder}/key.pem", "server_tls_sslmode = require"});
  }
  return lines;
}

/// The first backend serves, and the others stand by.
Names haproxy_lines(const Node& node, const ServerSpec& server, int backend_port) {
  Names lines{"global",          "nbthread 1", "maxconn 4096",         "no strict-limits",
              "listen database", "mode tcp",   "bind {address}:{port}"};
  if (server.backends.size() > 1) lines.emplace_back("default-server check");
  for (const auto& [name, value] : proxy_settings(node)) {
    lines.push_back(!value.is_boolean() ? fmt::format("{} {}", name, as_word(value))
                    : value             ? name
                                        : "no " + name);
  }
  for (const std::string& backend : server.backends) {
    lines.push_back(fmt::format("server {} {}:{}{}", backend, host_of(backend), backend_port,
                                backend == server.backends.front() ? "" : " backup"));
  }
  return lines;
}

}  // namespace

void write_proxy_files(const Node& node, ServerSpec& server, const std::vector<ServerSpec>& servers) {
  const ServerSpec& backend = named(servers, server.backends.front());
  server.account = backend.account;
  if (server.proxy == "pgbouncer") {
    server.launch.command = {kProvidedProgram, "{folder}/proxy.conf"};
    server.files["proxy.conf"] = join(pgbouncer_lines(node, server, backend), "\n") + "\n";
  } else {
    server.launch.command = {kProvidedProgram, "-db", "-f", "{folder}/proxy.conf"};
    server.files["proxy.conf"] = join(haproxy_lines(node, server, backend.port), "\n") + "\n";
  }
}

}  // namespace poolchaos
