#include "harness/base/error.hpp"
#include "harness/host/toolchains/toolchain.hpp"
#include "harness/os/cache.hpp"
#include "harness/os/process.hpp"
#include "harness/os/tools.hpp"

namespace poolchaos {
namespace {

constexpr Duration kNpmLimit = 10min;
constexpr const char* kInstallNode = "install Node.js 18 or later with npm";

std::string objection_to_node(const Path& node) {
  constexpr long kOldestNode = 18;
  const std::string version = trimmed(run_to_end({.arguments = {node, "--version"}}, 1min));
  // Its warnings come first.
  const long major = std::strtol(version.substr(version.rfind('v') + 1).c_str(), nullptr, 10);
  return major >= kOldestNode ? "" : "it is " + version;
}

/// The one that came with that Node.js, if there is one.
Path find_npm(const Path& node) {
  Path beside = node.parent_path() / "npm";
  if (!environment("POOLCHAOS_NPM") && is_program(beside)) return beside;
  return require_tool(
      {.program = "npm", .variable = "POOLCHAOS_NPM", .recipe = "node", .by_hand = kInstallNode});
}

/// The library that the driver loads, and then those of its dependencies whose version can be chosen.
Names node_packages(const Pool& pool) {
  return pool.descriptor().at("libraries");
}

std::string npm_version(const std::string& version) {
  return version.starts_with('v') ? version.substr(1) : version;
}

/// A package.json with only this pool's library and its connector, if it has one, by default as in
/// drivers/node/package.json.
Json node_manifest(const Pool& pool, const std::string& connector) {
  const std::string library = node_packages(pool).front();
  const Json defaults = Json::parse(read_file(driver_sources("node") / "package.json"));
  Json manifest{{"name", defaults.at("name")}, {"private", true}};
  manifest["dependencies"][library] = defaults.at("dependencies").at(library);
  if (!connector.empty()) manifest["dependencies"][connector] = defaults.at("dependencies").at(connector);
  for (const auto& [name, version] : pool.libraries) {
    manifest["dependencies"][name] = npm_version(version);
    if (name != library) manifest["overrides"][name] = npm_version(version);
  }
  return manifest;
}

void install_node_driver(const Path& node, const Pool& pool, const std::string& connector,
                         const Path& folder) {
  const Path npm = find_npm(node);
  announce(fmt::format("installing {} with npm, once", node_packages(pool).front()));
  const Json manifest = node_manifest(pool, connector);
  write_file(folder / "package.json", to_text(manifest));
  for (const auto& file : std::filesystem::directory_iterator(driver_sources("node"))) {
    const Path name = file.path().filename();
    // The lock pins what the default versions depend on.
    if (name.extension() == ".js" || (name == "package-lock.json" && pool.libraries.empty()))
      write_file(folder / name, read_file(file));
  }
  try {
    run_to_end(
        {.arguments = {npm, "install", "--ignore-scripts", "--no-audit", "--no-fund", "--no-bin-links"},
         // npm runs on the first node on PATH.
         .environment = {{"PATH",
                          node.parent_path().string() + ":" + environment("PATH").value_or("/usr/bin:/bin")}},
         .folder = folder},
        kNpmLimit);
  } catch (const Error& problem) {
    throw Error(
        "cannot install {}; under \"libraries\", name versions that `npm view NAME versions` shows: {}",
        join(node_packages(pool), " and "), problem.what());
  }
  // npm reads "3.9" as the newest 3.9.x.
  for (const auto& [name, version] : pool.libraries) {
    const Json installed = Json::parse(read_file(folder / "node_modules" / name / "package.json"));
    if (installed.at("version") != npm_version(version))
      throw Error("{} {} is not an exact version; npm chose {}", name, version,
                  to_text(installed.at("version")));
  }
}

}  // namespace

Path find_node() {
  return require_tool({"node", "POOLCHAOS_NODE", "node", {}, objection_to_node, kInstallNode});
}

Names node_command(const Pool& pool, const std::string& engine, const Path& cache) {
  const Names packages = node_packages(pool);
  for (const auto& [name, version] : pool.libraries) {
    if (!contains(packages, name) && !may_be_further(name, packages))
      throw Error("{}: {} uses no library \"{}\"; {}", pool.where, pool.driver, name,
                  suggest(name, packages));
  }
  const Path node = find_node();
  const std::string connector = pool.connector_for(engine);
  const Path installed =
      cached(cache, "node", pool.driver + connector + build_inputs(driver_sources("node"), pool),
             [&](const Path& folder) { install_node_driver(node, pool, connector, folder); });
  return {node, installed / "main.js", pool.driver, connector};
}

}  // namespace poolchaos
