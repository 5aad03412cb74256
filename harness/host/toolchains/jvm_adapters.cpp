// The Java drivers that are not JDBC's. Each is a Maven project in drivers/jvm, compiled against its own
// libraries.

#include <sstream>

#include "harness/base/error.hpp"
#include "harness/host/toolchains/maven_project.hpp"
#include "harness/host/toolchains/toolchain.hpp"
#include "harness/os/cache.hpp"

namespace poolchaos {
namespace {

/// The adapter's project has a property for each of its descriptor's libraries, named after the artifact.
std::string adapter_project(const Path& sources, const Pool& pool, const std::string& connector) {
  pugi::xml_document document;
  document.load_file((sources / "pom.xml").c_str());
  const pugi::xml_node project = document.child("project");
  const Names own = pool.descriptor().at("libraries");
  Names known = own;
  for (const Json& each : pool.descriptor().at("connectors")) known.push_back(each.at("libraries").at(0));
  std::map<std::string, std::string> chosen = pool.libraries;
  const Json part = pool.descriptor().at("connectors").value(connector, Json());
  if (!part.is_null()) chosen.emplace(part.at("libraries").at(0), part.at("version"));
  for (const auto& [name, version] : chosen) {
    if (!contains(known, name) && (std::ranges::count(name, ':') != 1 || !may_be_further(name, known)))
      throw Error(R"({}: libraries: {} uses no library "{}"; {})", pool.where, pool.driver, name,
                  suggest(name, known));
    if (contains(own, name)) {
      project.child("properties").child(name.substr(name.find(':') + 1).c_str()).text() = version.c_str();
    } else if (!contains(known, name) || part.at("libraries").at(0) == name) {
      add_coordinates(project.child("dependencies").append_child("dependency"), name, version);
    }
  }
  std::ostringstream text;
  document.save(text);
  return text.str();
}

/// A folder with `classes`, `lib` and versions.json.
Path built_adapter(const Pool& pool, const std::string& connector, const Path& cache) {
  const Path sources = driver_sources("jvm") / pool.driver;
  const std::string project = adapter_project(sources, pool, connector);
  // Of the same kind as JDBC's, since its lock keeps Maven runs apart.
  return cached(cache, "jdbc-libraries", project + java_inputs(sources, pool), [&](const Path& folder) {
    announce(
        fmt::format("fetching the libraries of {} with Maven, and building its driver, once", pool.driver));
    const Jdk jdk;
    write_file(folder / "pom.xml", project);
    const std::vector<Jar> jars = resolve_jars(jdk, cache, folder, "runtime");
    make_directories(folder / "lib");
    Json versions;
    for (const Jar& jar : jars) {
      copy(jar.file,
           folder / "lib" / (jar.name.substr(0, jar.name.find(':')) + "." + jar.file.filename().string()));
      versions[jar.name] = jar.version;
    }
    write_file(folder / "versions.json", to_text(versions));
    try {
      compile_driver(jdk, sources, jars, folder);
    } catch (const Error& problem) {
      throw Error(
          R"({}: the {} driver cannot be built for these versions; under "libraries", name others: {})",
          pool.where, pool.driver, problem.what());
    }
  });
}

Names java_command(const Pool& pool, const Path& built) {
  Names command = jvm_options(pool);
  command.insert(command.begin(), (pool.java > 0 ? Jdk(pool.java) : Jdk()).program("java"));
  command.insert(command.end(), {"-cp", fmt::format("{0}/classes:{0}/lib/*", built.string())});
  return command;
}

}  // namespace

Names jvm_command(const Pool& pool, const std::string& engine, const Path& cache) {
  const std::string connector = pool.connector_for(engine);
  const Path built = built_adapter(pool, connector, cache);
  const Json start{{"name", pool.driver},
                   {"adapter", pool.descriptor().at("adapter")},
                   {"connector", connector},
                   {"jvm", pool.request.value("jvm", Json::object())},
                   {"versions", Json::parse(read_file(built / "versions.json"))}};
  Names command = java_command(pool, built);
  command.insert(command.end(), {"poolchaos.driver.AdapterMain", to_text(start)});
  return command;
}

Path java_server(const std::string& engine) {
  const Pool pool = read_pool(Node(Document::of({{"driver", engine}}, "the " + engine)), engine);
  const Path cache = required_cache("the " + engine);
  Names command = java_command(pool, built_adapter(pool, "", cache));
  command.push_back(pool.descriptor().at("server"));
  std::string script = "#!/bin/sh\nexec";
  for (const std::string& word : command) script += " " + shell_word(word);
  return cached(cache, "java-server", script,
                [&](const Path& folder) {
                  write_file(folder / engine, script + " \"$1\"\n");
                  permissions(folder / engine, std::filesystem::perms::owner_exec,
                              std::filesystem::perm_options::add);
                }) /
         engine;
}

}  // namespace poolchaos
