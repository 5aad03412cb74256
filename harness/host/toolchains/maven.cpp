#include "harness/host/toolchains/maven.hpp"

#include <algorithm>
#include <pugixml.hpp>
#include <sstream>

#include "harness/base/error.hpp"
#include "harness/host/toolchains/maven_project.hpp"
#include "harness/host/toolchains/toolchain.hpp"
#include "harness/os/cache.hpp"
#include "harness/os/process.hpp"

namespace poolchaos {
namespace {

const std::string kSpring = "org.springframework:spring-jdbc";
constexpr const char* kNewSpring = "7.1.0";
constexpr int kJavaOfNewSpring = 17;

/// The coordinates under which the pool file wants that part.
std::string chosen_coordinates(const Pool& pool, const std::string& part) {
  const Names coordinates = java_part(pool, part).at("libraries");
  Names named;
  std::ranges::copy_if(coordinates, std::back_inserter(named),
                       [&](const std::string& name) { return pool.libraries.contains(name); });
  if (named.size() > 1)
    throw Error("{}: libraries: {} are one library; give only one", pool.where, join(named, " and "));
  return named.empty() ? coordinates.front() : named.front();
}

/// It may pin every connector, so that it serves for every engine, unless it has chosen one.
Names own_libraries(const Pool& pool) {
  Names own = pool.descriptor().value("companions", Names());
  own.push_back(kSpring);
  Names parts = pool.connector.empty() ? keys_of(pool.descriptor().at("connectors")) : Names{pool.connector};
  parts.push_back(pool.driver);
  for (const std::string& part : parts)
    std::ranges::copy(java_part(pool, part).at("libraries").get<Names>(), std::back_inserter(own));
  return own;
}

/// A child of drivers/jvm/jdbc/pom.xml, to lie in a folder below it, that adds the parts and the pool's
/// versions.
std::string pool_project(const Pool& pool, const Names& parts) {
  pugi::xml_document document;
  pugi::xml_node project = document.append_child("project");
  project.append_child("modelVersion").text() = "4.0.0";
  add_coordinates(project.append_child("parent"), "poolchaos:jdbc-driver", "1");
  project.append_child("artifactId").text() = "pool";
  pugi::xml_node versions = project.append_child("dependencyManagement").append_child("dependencies");
  pugi::xml_node dependencies = project.append_child("dependencies");
  std::map<std::string, std::string> chosen = pool.libraries;
  const auto depend_on = [&](const std::string& name, const std::string& version, bool alone) {
    chosen.emplace(name, version);
    pugi::xml_node added = add_coordinates(dependencies.append_child("dependency"), name);
    added.append_child("scope").text() = "runtime";
    if (alone) add_coordinates(added.append_child("exclusions").append_child("exclusion"), "*:*");
  };
  for (const std::string& part : parts)
    depend_on(chosen_coordinates(pool, part), java_part(pool, part).at("version"),
              !java_part(pool, part).contains("companions"));
  for (const std::string& name : pool.descriptor().value("same_version", Names()))
    depend_on(name, chosen.at(chosen_coordinates(pool, pool.driver)), true);
  for (const Json& each : java_dependencies(pool)) {
    if (!chosen.contains(each.at("name"))) depend_on(each.at("name"), each.at("version"), false);
  }
  for (const auto& [name, version] : pool.libraries) {
    if (!contains(own_libraries(pool), name)) depend_on(name, version, false);
  }
  // The parent's is the last for older Javas.
  if (pool.java == 0 || pool.java >= kJavaOfNewSpring) chosen.emplace(kSpring, kNewSpring);
  for (const auto& [name, version] : chosen)
    add_coordinates(versions.append_child("dependency"), name, version);
  std::ostringstream text;
  document.save(text);
  return text.str();
}

/// The driver's own jar, which is the same for every pool.
Path compiled_driver(const Jdk& jdk, const Path& cache) {
  const Path sources = driver_sources("jvm/jdbc");
  const auto build = [&](const Path& folder) {
    copy(sources / "pom.xml", folder);
    compile_driver(jdk, sources / "src", resolve_jars(jdk, cache, folder, "compile"), folder);
    run_to_end(
        {.arguments = {jdk.program("jar"), "c0f", "driver.jar", "-C", "classes", "."}, .folder = folder},
        kJdkToolLimit);
    remove_all(folder / "classes");
  };
  return cached(cache, "jdbc-driver", java_inputs(sources, {}), build) / "driver.jar";
}

}  // namespace

void check_java_libraries(const Pool& pool) {
  const Names own = own_libraries(pool);
  for (const auto& [name, version] : pool.libraries) {
    if (!contains(own, name) && (std::ranges::count(name, ':') != 1 || !may_be_further(name, own)))
      throw Error("{}: libraries: this {} pool does not use \"{}\"; {}", pool.where, pool.driver, name,
                  suggest(name, own));
  }
}

const Json& java_part(const Pool& pool, const std::string& part) {
  return part == pool.driver ? pool.descriptor() : pool.descriptor().at("connectors").at(part);
}

std::vector<Json> java_dependencies(const Pool& pool) {
  const auto pinned = pool.libraries.find(chosen_coordinates(pool, pool.driver));
  const std::string version =
      pinned != pool.libraries.end() ? pinned->second : pool.descriptor().value("version", "");
  auto needed = pool.descriptor().value("dependencies", std::vector<Json>());
  std::erase_if(needed, [&](const Json& each) {
    return each.contains("before") && ::strverscmp(version.c_str(), each.value("before", "").c_str()) >= 0;
  });
  return needed;
}

Path jar_in(const Path& folder, const std::string& name) {
  return folder / (name.substr(name.find(':') + 1) + ".jar");
}

Path java_libraries(const Jdk& jdk, const Path& cache, const Pool& pool, const Names& parts) {
  const Path sources = driver_sources("jvm/jdbc");
  const std::string project = pool_project(pool, parts);
  return cached(cache, "jdbc-libraries", project + java_inputs(sources, pool), [&](const Path& folder) {
    announce(fmt::format("fetching {} with Maven, and building their driver, once", join(parts, " and ")));
    copy(compiled_driver(jdk, cache), folder);
    copy(sources / "pom.xml", folder);
    make_directories(folder / "pool");
    write_file(folder / "pool/pom.xml", project);
    Json versions;
    for (const Jar& jar : resolve_jars(jdk, cache, folder / "pool", "runtime")) {
      copy(jar.file, jar_in(folder, jar.name));
      versions[jar.name] = jar.version;
    }
    for (const std::string& name : pool.descriptor().value("companions", Names())) {
      if (pool.libraries.contains(name) && !versions.contains(name))
        throw Error("{}: libraries: this version of {} does not use {}", pool.where, pool.driver, name);
    }
    write_file(folder / "versions.json", to_text(versions));
  });
}

}  // namespace poolchaos
