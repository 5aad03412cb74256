#include "harness/scenario/pool.hpp"

#include <fmt/format.h>

#include "harness/base/pattern.hpp"
#include "harness/scenario/params.hpp"
#include "harness/scenario/types.hpp"

namespace poolchaos {

const Names kDriverKeys{"driver", "command", "connector", "libraries", "jvm"};

namespace {

using namespace types;

constexpr long long kLargestPool = 10000;
constexpr long long kReferenceMaxSize = 10;

/// They end up in commands and build files, where a range, a path or an option would mean something else.
void read_libraries(const Node& node, Pool& pool) {
  static const Pattern kLibrary("@?[A-Za-z0-9][-A-Za-z0-9_.:/]{0,200}");
  static const Pattern kExact("v?[0-9][-A-Za-z0-9_.+]{0,100}");
  if (pool.ecosystem.empty()) node.fail(fmt::format("the {} driver fetches no libraries", pool.driver));
  for (const auto& [name, version] : node.members()) {
    if (!kLibrary.matches(name) || name.find("..") != std::string::npos)
      version.fail("is not the name of a library");
    if (!kExact.matches(version.text())) version.fail(R"(expected an exact version, such as "1.0.2")");
    pool.libraries[name] = version.text();
  }
}

void read_jvm(const Node& node, Pool& pool) {
  if (pool.ecosystem != "jdbc" && pool.ecosystem != "jvm")
    node.fail(fmt::format("the {} driver has no JVM", pool.driver));
  if (const auto options = node.find("options")) {
    for (const Node& option : options->items()) {
      if (!option.text().starts_with('-')) option.fail(R"(expected an option, such as "-Xmx256m")");
    }
  }
  pool.java = static_cast<int>(node.integer_at("version").value_or(pool.java));
  const auto ttl = node.find("dns_ttl");
  if (!ttl || ttl->json() == "forever") return;
  if (ttl->duration() % 1s != 0s) ttl->fail(R"(the JVM takes whole seconds, or "forever")");
  pool.request["jvm"]["dns_ttl"] = to_milliseconds(ttl->duration());
}

/// What depends on the kind of driver.
void read_driver_keys(const Node& node, Pool& pool) {
  pool.ecosystem = pool.descriptor().value("ecosystem", "");
  pool.java = pool.descriptor().value("java", 0);
  if (node.find("connector") && pool.driver != "command")
    node.at("connector").one_of(keys_of(pool.descriptor().at("connectors")), "connector");
  pool.connector = node.json().value("connector", "");
  if (pool.driver == "reference") {
    if (const auto defects = node.find("defects"))
      list_of(choice(kReferenceDefects, "defect"), true).read(*defects);
    if (const auto connection = node.find("connection"))
      connection->fail(R"(the reference pool has all its own under "settings")");
  }
  if (const auto libraries = node.find("libraries")) read_libraries(*libraries, pool);
  if (const auto jvm = node.find("jvm")) read_jvm(*jvm, pool);
}

}  // namespace

const Keys& pool_keys() {
  Keys layers;
  for (const Layer& layer : kPoolLayers) layers.push_back({layer, kTime});
  static const Keys keys{
      {"$schema", left_to_reader(kText.schema)},
      {"version", kVersion},
      {"name", kName, "Default: its key in pools, or the file's stem."},
      {"description", kText},
      {"driver", choice(keys_of(descriptors()), "driver"), "", "reference"},
      {"command", list_of(kText), "Your own driver's program and arguments."},
      {"max_size", integer(1, kLargestPool), "The most connections."},
      {"min_idle", integer(0, kLargestPool), "Idle connections to keep open."},
      {"timeouts", object(layers), "A layer that is left out has no limit in the reference pool."},
      {"settings", kAnyObject, "The pool's own settings, under its own names."},
      {"shutdown", choice({"drain", "race"}, "shutdown"), "Whether the pool outlives the calls in flight.",
       "drain"},
      {"defects", list_of(kName, true), "Deliberate bugs."},
      {"connector", kName, "Which database driver."},
      {"connection", kAnyObject, "The database driver's own properties."},
      {"hosts", either(Json::value_t::array, list_of(kName), integer(1, kMostHosts)),
       "Servers for the database driver's own multi-host URL, or how many of the scenario's."},
      {"hosts_mode", choice({"replication", "loadbalance", "sequential"}, "mode"),
       "With hosts: the mode that a JDBC URL names."},
      {"libraries", map_of(kText), "Exact versions to test."},
      {"jvm", object({{"options", list_of(kText, true)},
                      {"dns_ttl", kCacheTime},
                      {"version", integer(8, 99), "The Java to run on."}})}};
  return keys;
}

Pool read_pool(const Node& source, const std::string& default_name) {
  const Node node = source.with(pool_keys());
  if (node.find("version")) read_version(node);
  Pool pool{.name = node.json().value("name", default_name),
            .driver = node.at("driver").text(),
            .file = {{"version", 1}},
            .where = node.where()};
  pool.file["name"] = pool.name;
  pool.file.update(node.json());
  pool.file.erase("$schema");
  if (pool.driver == "program")
    node.allow({"$schema", "version", "name", "description", "driver", "command"});
  if (contains({"command", "program"}, pool.driver)) {
    pool.file["command"] = pool.command = node.at("command").command();
  } else if (const auto command = node.find("command")) {
    command->fail(R"(goes with "driver": "command" or "program")");
  }
  const long long most =
      node.integer_at("max_size").value_or(pool.driver == "reference" ? kReferenceMaxSize : kLargestPool);
  if (node.integer_at("min_idle") > most)
    node.at("min_idle").fail(fmt::format("is above max_size, which is {}", most));

  pool.request = pool.file;
  read_driver_keys(node, pool);
  if (const auto mode = node.find("hosts_mode");
      mode && (!node.find("hosts") || (pool.ecosystem != "jdbc" && pool.driver != "command")))
    mode->fail(R"(goes with the "hosts" of a JDBC pool)");
  if (const auto timeouts = node.find("timeouts")) {
    for (const auto& [layer, value] : timeouts->members()) {
      if (value.duration() == 0s) value.fail("a timeout cannot be zero; leave it out to have none");
      pool.request["timeouts"][layer] = read_milliseconds(value);
      pool.timeouts[layer] = value.duration();
    }
  }
  if (node.find("settings") && pool.driver == "reference")
    pool.request["settings"] = read_reference_settings(node.at("settings"));
  return pool;
}

Names Pool::hosts_among(const Names& servers) const {
  const Json hosts = file.value("hosts", Json::array());
  if (hosts.is_array()) return hosts;
  Names chosen;
  while (chosen.size() < hosts.get<size_t>()) chosen.push_back(servers.at(chosen.size() % servers.size()));
  return chosen;
}

Pool load_pool(const Path& file, const Json& params, const std::string& name) {
  const Node root(substitute(Document::load(file), params));
  root.allow(names_of(pool_keys()));
  read_version(root);
  return read_pool(root, name.empty() ? file.stem().string() : name);
}

}  // namespace poolchaos
