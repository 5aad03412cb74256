#include "harness/scenario/servers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <span>

#include "harness/scenario/proxies.hpp"
#include "harness/scenario/types.hpp"

namespace poolchaos {
namespace {

using namespace types;
using ServerKind = ServerSpec::Kind;

constexpr size_t kMostServers = 32;

bool is_plain_word(const std::string& word) {
  return !word.empty() && std::ranges::all_of(word, [](unsigned char each) {
    return std::isalnum(each) != 0 || each == '_' || each == '-' || each == '.';
  });
}

void allow_for_engine(const Node& node, const std::string& engine, const Names& keys) {
  for (const auto& [key, value] : node.members()) {
    if (key != "engine" && key != "tls" && !contains(keys, key))
      value.fail(fmt::format(R"(engine "{}" takes no "{}", only {})", engine, key, join(keys)));
  }
}

std::string setting_text(const Node& value) {
  if (value.json().is_boolean()) return value.flag() ? "ON" : "OFF";
  return value.json().is_number() ? to_text(value.json()) : value.text();
}

void read_own_server(const Node& node, ServerSpec& server) {
  allow_for_engine(node, server.engine, {"settings", "setup", "replica_of", "replication"});
  if (const auto settings = node.find("settings")) {
    for (const auto& [setting, value] : settings->members()) {
      if (!is_plain_word(setting)) value.fail("is not the name of a setting");
      server.settings[setting] = setting_text(value);
    }
  }
  if (const auto setup = node.find("setup")) server.setup = setup->texts();
  const auto source = node.find("replica_of");
  if (source) server.replica_of = source->name();
  if (source && !server.setup.empty()) node.at("setup").fail("a replica gets its data from its primary");
  if (const auto manner = node.find("replication")) {
    if (!source) manner->fail(R"(goes with "replica_of")");
    server.is_synchronous = manner->text() == "sync";
  }
}

void read_command_server(const Node& node, ServerSpec& server) {
  allow_for_engine(node, "command", {"speaks", "command", "files"});
  server.kind = ServerKind::command;
  server.command = node.at("command").command();
  if (const auto files = node.find("files")) {
    for (const auto& [name, content] : files->members()) {
      if (!is_plain_word(name) || name.starts_with('.')) content.fail("is not a plain file name");
      server.files[name] = join(content.texts(), "\n") + "\n";
    }
  }
}

void read_external_server(const Node& node, ServerSpec& server) {
  allow_for_engine(node, "external", {"speaks", "host", "port", "user", "database", "password_env"});
  server.kind = ServerKind::external;
  server.host = node.at("host").name();
  server.port = static_cast<int>(node.integer_at("port").value_or(0));
  server.user = node.at("user").name();
  server.database = node.at("database").name();
  if (const auto variable = node.find("password_env")) server.password_variable = variable->name();
}

ServerSpec read_server(const std::string& name, const Node& node) {
  if (const auto password = node.find("password"))
    password->fail(R"(a password comes from the environment; name its variable in "password_env")");
  ServerSpec server{node.key_as_name(name), node.with(server_keys()).at("engine").text()};
  server.tls = node.json().value("tls", false);
  if (contains(administered_engines(), server.engine)) {
    read_own_server(node, server);
  } else if (contains(names_of(kEngines), server.engine)) {
    if (node.json().size() > 1) node.fail(fmt::format(R"(engine "{}" takes no other key)", server.engine));
    server.kind = ServerKind::command;
    server.provided = server.engine;
    server.command = {kProvidedProgram, "{port}"};
  } else if (contains(kProxies, server.engine)) {
    allow_for_engine(node, server.engine, {"backends", "settings"});
    read_proxy(node, server);
  } else {
    server.engine == "command" ? read_command_server(node, server) : read_external_server(node, server);
    server.engine = node.at("speaks").text();
  }
  return server;
}

/// In what a client would have to treat them differently; empty if in nothing.
std::string difference(const ServerSpec& one, const ServerSpec& other) {
  if (one.engine != other.engine) return R"("engine")";
  if (one.tls != other.tls) return R"("tls")";
  const auto account = [](const ServerSpec& each) {
    return std::tie(each.user, each.database, each.password_variable);
  };
  const bool both_have_one = one.kind != ServerKind::command && other.kind != ServerKind::command;
  return both_have_one && account(one) != account(other) ? "its account" : "";
}

/// That of the databases that it leads to.
std::string engine_behind(const ServerSpec& proxy, const Node& list, const std::vector<ServerSpec>& servers) {
  const ServerSpec* next = &proxy;
  for (size_t steps = 0; !next->proxy.empty(); ++steps) {
    const Node backends = list.at(next->name).at("backends");
    if (steps == servers.size()) backends.fail("proxies form a cycle, with no database");
    const Names names = backends.some_of(names_of(servers), "server");
    if (contains(names, next->name)) backends.fail("a proxy cannot be its own backend");
    if (!std::ranges::all_of(names, is_plain_word))
      backends.fail("a backend's name must be fit for a host name");
    const auto is_proxy = [&](const std::string& name) { return !named(servers, name).proxy.empty(); };
    if (std::ranges::any_of(names | std::views::drop(1), is_proxy))
      backends.fail("only the first backend can be another proxy");
    next = &named(servers, names.front());
  }
  if (proxy.proxy == "pgbouncer" && next->engine != "postgresql")
    list.at(proxy.name)
        .at("backends")
        .fail(fmt::format(R"(PgBouncer needs "postgresql", and "{}" is "{}")", next->name, next->engine));
  return next->engine;
}

void validate_replica(const ServerSpec& replica, const Node& node, const std::vector<ServerSpec>& servers) {
  const Node place = node.at("replica_of");
  const ServerSpec& source = named(servers, place.one_of(names_of(servers), "server"));
  if (source.kind != ServerKind::own)
    place.fail("needs a server that the harness administers, and " + source.why_not_own());
  Names chain{replica.name};
  for (auto next = std::ranges::find(servers, source.name, &ServerSpec::name);
       next != servers.end() && chain.size() <= servers.size();
       next = std::ranges::find(servers, next->replica_of, &ServerSpec::name)) {
    chain.push_back(next->name);
    if (next->name == replica.name)
      place.fail("replicas form a cycle, with no primary: " + join(chain, " follows "));
  }
  if (replica.is_synchronous && !source.replica_of.empty())
    node.at("replication")
        .fail(fmt::format(R"(only a primary waits for a replica, and "{}" is none)", source.name));
}

}  // namespace

std::string ServerSpec::why_not_own() const {
  return fmt::format("server \"{}\" is {}", name,
                     !proxy.empty()          ? "a proxy"
                     : !provided.empty()     ? "a " + provided
                     : kind == Kind::command ? "a command"
                                             : "external");
}

const Keys& server_keys() {
  Names engines = names_of(kEngines);
  engines.insert(engines.end(), kProxies.begin(), kProxies.end());
  engines.insert(engines.end(), {"command", "external"});
  static const Keys keys{
      {"engine", choice(engines, "engine"), "", engines.front()},
      {"tls", kFlag, "Require TLS.", false},
      {"settings", map_of(left_to_reader({{"type", {"string", "number", "boolean"}}})),
       "Under the engine's own names."},
      {"setup", kTexts, "SQL statements to run before the pool opens."},
      {"replica_of", kText, "The server that it follows."},
      {"replication", choice({"async", "sync"}, "kind of replication"), "With replica_of. Default async."},
      {"backends", list_of(kText), "For pgbouncer and haproxy: the servers behind it."},
      {"speaks", choice(names_of(kEngines), "engine"), "For command and external: whose protocol."},
      {"command", list_of(kText), "For command: the program. {address}, {port} and {folder} are filled in."},
      {"files", map_of(kTexts), "For command: files for its folder, as text or lines."},
      {"host", kName, "For external, like the rest."},
      {"port", integer(1, UINT16_MAX)},
      {"user", kName},
      {"database", kName},
      {"password_env", kName, "The variable that holds the password."}};
  return keys;
}

std::vector<ServerSpec> read_servers(const Node& scenario) {
  const auto list = scenario.find("servers");
  if (!list) return {{"a", kEngines.front().name}};
  if (list->members().empty() || list->members().size() > kMostServers)
    list->fail(fmt::format("a scenario has 1 to {} servers", kMostServers));
  std::vector<ServerSpec> servers;
  for (const auto& [name, node] : list->members()) servers.push_back(read_server(name, node));
  for (ServerSpec& server : servers) {
    if (!server.proxy.empty()) server.engine = engine_behind(server, *list, servers);
  }
  for (const ServerSpec& server : servers) {
    const Node node = list->at(server.name);
    for (const ServerSpec& earlier : std::span(servers).first(&server - servers.data())) {
      if (difference(server, earlier).empty()) continue;
      node.fail(fmt::format(R"(differs from "{}" in {}; one pool must be able to reach them all)",
                            earlier.name, difference(server, earlier)));
    }
    if (!server.replica_of.empty()) validate_replica(server, node, servers);
  }
  return servers;
}

}  // namespace poolchaos
