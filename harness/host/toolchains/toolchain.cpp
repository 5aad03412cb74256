#include "harness/host/toolchains/toolchain.hpp"

#include <set>

#include "harness/base/error.hpp"
#include "harness/os/cache.hpp"
#include "harness/os/installed.hpp"

namespace poolchaos {

Names driver_command(const Pool& pool, const std::string& engine) {
  static const std::map<std::string, decltype(&jdbc_command)> kToolchains{
      {"jdbc", jdbc_command}, {"go", go_command},   {"python", python_command},
      {"node", node_command}, {"jvm", jvm_command}, {"ruby", ruby_command}};
  if (!pool.command.empty()) return pool.command;
  if (pool.driver == "reference") return {reference_driver(pool.connector)};
  return kToolchains.at(pool.ecosystem)(pool, engine,
                                        required_cache(fmt::format("the {} driver", pool.driver)));
}

Path required_cache(const std::string& needer) {
  const auto cache = cache_folder();
  if (!cache) throw Error("{} needs a cache; set POOLCHAOS_CACHE to a folder that you can write", needer);
  return *cache;
}

Path reference_driver(const std::string& connector) {
  if (connector.empty() || connector == POOLCHAOS_MYSQL_CLIENT) return helper_program("poolchaos-reference");
  if (connector == "mariadb") {
    throw Error(
        "the reference pool was built with Oracle's libmysqlclient; leave out \"connector\", or build it "
        "where MariaDB's client library is installed");
  }
  if (!exists(helper_path("poolchaos-reference-oracle"))) {
    throw Error("the reference pool was built without Oracle's libmysqlclient; run `scripts/install-mysql`");
  }
  return helper_program("poolchaos-reference-oracle");
}

bool may_be_further(const std::string& name, const Names& own) {
  // Maven's names are long and alike, and a slip in one finds nothing.
  const bool is_maven = name.find(':') != std::string::npos;
  const auto lists_it = [&](const Json& part) {
    return std::ranges::any_of(part.value("libraries", Names()), [&](const std::string& known) {
      return is_maven ? ::strncasecmp(name.c_str(), known.c_str(), known.size()) == 0 : name == known;
    });
  };
  for (const Json& descriptor : descriptors()) {
    // These have libraries that another pool may well need beside its own.
    if (descriptor.value("ecosystem", "") == "jvm") continue;
    const Json& connectors = descriptor.at("connectors");
    if (lists_it(descriptor) || std::any_of(connectors.begin(), connectors.end(), lists_it)) return false;
  }
  return is_maven || !suggest(name, own).ends_with('?');
}

Path driver_sources(const std::string& ecosystem) {
  return data_folder() / "drivers" / ecosystem;
}

std::string build_inputs(const Path& sources, const Pool& pool) {
  std::string inputs = to_text(pool.libraries);
  for (const Path& file : std::set<Path>(std::filesystem::recursive_directory_iterator(sources), {})) {
    if (is_regular_file(file)) inputs += file.lexically_relative(sources).string() + '\0' + read_file(file);
  }
  return inputs;
}

}  // namespace poolchaos
