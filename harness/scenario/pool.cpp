#include "harness/scenario/pool.hpp"

#include <fmt/core.h>

#include "harness/scenario/params.hpp"
#include "harness/scenario/quantity.hpp"
#include "harness/scenario/reference_settings.hpp"

namespace poolchaos {

const Names kPoolKeys{"$schema",  "version",  "name",     "description", "driver",  "command",  "max_size",
                      "min_idle", "timeouts", "settings", "shutdown",    "defects", "connector"};

namespace {

constexpr long long kLargestPool = 10000;
constexpr long long kReferenceMaxSize = 10;

Names read_command(const Node& node) {
  Names command;
  for (const Node& word : node.some_items()) command.push_back(word.text());
  const std::string program = command[0];
  const bool is_path = program.find('/') != std::string::npos;
  const auto found = is_path ? absolute(node.file()).parent_path() / program : find_program(program);
  if (!found || ::access(found->c_str(), X_OK) != 0) {
    node.fail(fmt::format("no such program \"{}\"{}", is_path ? found->string() : program,
                          is_path ? ", or it is not executable" : " on PATH"));
  }
  command[0] = found->lexically_normal();
  return command;
}

void read_sizes(const Node& node, const Pool& pool) {
  const long long most = node.integer_at("max_size", 1, kLargestPool)
                             .value_or(pool.driver == "reference" ? kReferenceMaxSize : kLargestPool);
  if (node.integer_at("min_idle", 0, kLargestPool).value_or(0) > most) {
    node.at("min_idle").fail(fmt::format("is above max_size, which is {}", most));
  }
}

}  // namespace

Pool read_pool(const Node& node, const std::string& default_name) {
  node.allow(kPoolKeys);
  if (node.find("version")) read_version(node);
  if (const auto description = node.find("description")) description->text();
  Pool pool{.name = node.find("name") ? node.at("name").name() : default_name,
            .driver = node.choice_at("driver", {"reference", "command"}),
            .file = {{"version", 1}},
            .where = node.where()};
  pool.file["name"] = pool.name;
  pool.file.update(node.json());
  pool.file.erase("$schema");
  if (pool.driver == "command") {
    pool.file["command"] = pool.command = read_command(node.at("command"));
  } else if (const auto command = node.find("command")) {
    command->fail(R"(goes with "driver": "command")");
  }
  read_sizes(node, pool);
  node.choice_at("shutdown", {"drain", "race"});
  if (const auto defects = node.find("defects")) {
    for (const Node& defect : defects->items())
      pool.driver == "reference" ? defect.one_of(kReferenceDefects, "defect") : defect.name();
  }
  if (const auto connector = node.find("connector")) {
    pool.connector =
        pool.driver == "reference" ? connector->one_of({"mariadb", "mysql"}, "connector") : connector->name();
  }

  pool.request = pool.file;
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
