#include "harness/scenario/pool.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "harness/scenario/params.hpp"
#include "harness/scenario/quantity.hpp"
#include "harness/scenario/reference_settings.hpp"

namespace poolchaos {

const Names kPoolKeys{"$schema",   "version",    "name",      "description", "driver",   "command",
                      "max_size",  "min_idle",   "timeouts",  "settings",    "shutdown", "defects",
                      "connector", "connection", "libraries", "jvm"};
const Names kDriverKeys{"driver", "command", "connector", "libraries", "jvm"};

namespace {

constexpr long long kLargestPool = 10000;
constexpr long long kReferenceMaxSize = 10;

struct DriverKind {
  std::string name;
  std::string ecosystem;
  /// The database drivers that it has a choice of.
  Names connectors;
};

const Names kJdbcConnectors{"mysql", "mariadb", "postgresql"};
const std::vector<DriverKind> kDriverKinds{
    {"reference", "", {"mariadb", "mysql"}},
    {"hikaricp", "jdbc", kJdbcConnectors},
    {"druid", "jdbc", kJdbcConnectors},
    {"bonecp", "jdbc", kJdbcConnectors},
    {"dbcp2", "jdbc", kJdbcConnectors},
    {"commons-pool", "jdbc", kJdbcConnectors},
    {"c3p0", "jdbc", kJdbcConnectors},
    {"tomcat-jdbc", "jdbc", kJdbcConnectors},
    {"go-sql", "go"},
    {"sqlalchemy", "python", {"pymysql", "psycopg", "psycopg2"}},
    {"node-mysql2", "node"},
    {"node-pg", "node"},
    {"command"},
    {"program"},
};

/// They end up in commands and build files, where a range, a path or an option would mean something else.
void read_libraries(const Node& node, Pool& pool) {
  static const std::regex kName("@?[A-Za-z0-9][-A-Za-z0-9_.:/]{0,200}");
  static const std::regex kVersion("v?[0-9][-A-Za-z0-9_.+]{0,100}");
  if (pool.ecosystem.empty()) node.fail(fmt::format("the {} driver fetches no libraries", pool.driver));
  for (const auto& [name, version] : node.members()) {
    if (!std::regex_match(name, kName) || name.find("..") != std::string::npos)
      version.fail("is not the name of a library");
    if (!std::regex_match(version.text(), kVersion))
      version.fail(R"(expected an exact version, such as "1.0.2")");
    pool.libraries[name] = version.text();
  }
}

void read_jvm(const Node& node, Pool& pool) {
  if (pool.ecosystem != "jdbc") node.fail(fmt::format("the {} driver has no JVM", pool.driver));
  node.allow({"options", "dns_ttl"});
  if (const auto options = node.find("options")) {
    for (const Node& option : options->items()) {
      if (!option.text().starts_with('-')) option.fail(R"(expected an option, such as "-Xmx256m")");
    }
  }
  const auto ttl = node.find("dns_ttl");
  if (!ttl || ttl->json() == "forever") return;
  if (ttl->duration() % 1s != 0s) ttl->fail(R"(the JVM takes whole seconds, or "forever")");
  pool.request["jvm"]["dns_ttl"] = to_milliseconds(ttl->duration());
}

/// What depends on the kind of driver.
void read_driver_keys(const Node& node, Pool& pool) {
  const DriverKind& kind = *std::ranges::find(kDriverKinds, pool.driver, &DriverKind::name);
  pool.ecosystem = kind.ecosystem;
  if (const auto defects = node.find("defects")) {
    for (const Node& defect : defects->items())
      pool.driver == "reference" ? defect.one_of(kReferenceDefects, "defect") : defect.name();
  }
  if (const auto connector = node.find("connector")) {
    pool.connector =
        pool.driver == "command" ? connector->name() : connector->one_of(kind.connectors, "connector");
  }
  if (const auto connection = node.find("connection")) {
    connection->members();
    if (pool.driver == "reference")
      connection->fail(R"(the reference pool has all its own under "settings")");
  }
  if (const auto libraries = node.find("libraries")) read_libraries(*libraries, pool);
  if (const auto jvm = node.find("jvm")) read_jvm(*jvm, pool);
}

void read_sizes(const Node& node, const Pool& pool) {
  const long long most = node.integer_at("max_size", 1, kLargestPool)
                             .value_or(pool.driver == "reference" ? kReferenceMaxSize : kLargestPool);
  if (node.integer_at("min_idle", 0, kLargestPool).value_or(0) > most) {
    node.at("min_idle").fail(fmt::format("is above max_size, which is {}", most));
  }
}

}  // namespace

Names driver_names() {
  Names names(kDriverKinds.size());
  std::ranges::transform(kDriverKinds, names.begin(), &DriverKind::name);
  return names;
}

Pool read_pool(const Node& node, const std::string& default_name) {
  node.allow(kPoolKeys);
  if (node.find("version")) read_version(node);
  if (const auto description = node.find("description")) description->text();
  Pool pool{.name = node.find("name") ? node.at("name").name() : default_name,
            .driver = node.choice_at("driver", driver_names()),
            .file = {{"version", 1}},
            .where = node.where()};
  pool.file["name"] = pool.name;
  pool.file.update(node.json());
  pool.file.erase("$schema");
  if (pool.is_program()) node.allow({"$schema", "version", "name", "description", "driver", "command"});
  if (pool.driver == "command" || pool.is_program()) {
    pool.file["command"] = pool.command = node.at("command").command();
  } else if (const auto command = node.find("command")) {
    command->fail(R"(goes with "driver": "command" or "program")");
  }
  read_sizes(node, pool);
  node.choice_at("shutdown", {"drain", "race"});

  pool.request = pool.file;
  read_driver_keys(node, pool);
  if (const auto timeouts = node.find("timeouts")) {
    timeouts->allow(kPoolLayers);
    for (const auto& [layer, value] : timeouts->members()) {
      if (value.duration() == 0s) value.fail("a timeout cannot be zero; leave it out to have none");
      pool.request["timeouts"][layer] = read_milliseconds(value);
      pool.timeouts[layer] = value.duration();
    }
  }
  if (const auto settings = node.find("settings")) {
    settings->members();
    if (pool.driver == "reference") pool.request["settings"] = read_reference_settings(*settings);
  }
  return pool;
}

Pool load_pool(const Path& file, const Json& params, const std::string& name) {
  const Node root(substitute(Document::load(file), params));
  root.allow(kPoolKeys);
  read_version(root);
  return read_pool(root, name.empty() ? file.stem().string() : name);
}

}  // namespace poolchaos
