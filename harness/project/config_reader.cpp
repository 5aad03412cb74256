#include "harness/project/config_reader.hpp"

#include <sched.h>
#include <unistd.h>

#include <pugixml.hpp>

#include "harness/base/pattern.hpp"
#include "harness/host/toolchains/maven.hpp"
#include "harness/host/toolchains/maven_project.hpp"
#include "harness/host/toolchains/toolchain.hpp"
#include "harness/os/cache.hpp"
#include "harness/os/process.hpp"

namespace poolchaos {
namespace {

constexpr const char* kReadingSpring = "reading a Spring file";

/// For Java 8, whose class files are the newest that Spring Boot 1.5 can read.
Path compiled_reader(const Jdk& jdk) {
  const Path sources = driver_sources("jvm/config-reader");
  const Libraries libraries = assumed_libraries();
  return cached(required_cache(kReadingSpring), "config-reader", build_inputs(sources, {}),
                [&](const Path& folder) {
                  Names class_path;
                  for (const auto& [name, library] : libraries) class_path.push_back(library.jar);
                  compile_java(jdk, {sources / "src"}, class_path, folder);
                  copy(sources / "resources", folder / "classes", std::filesystem::copy_options::recursive);
                  copy(libraries.at("org.json:json").jar, folder / "json.jar");
                });
}

/// Whether it starts with Spring's environment, and then looks for a server, or is a database's driver.
bool reaches_out(const std::string& library) {
  static const Pattern kNames(
      R"(\.cloud[.:]|nacos|apollo|^com\.azure|dubbo|devtools|docker-compose|mysql-connector|mariadb-java|:postgresql$)");
  return kNames.is_in(library);
}

}  // namespace

Libraries assumed_libraries(const Json& pool_file) {
  Pool pool = read_pool(Node(Document::of(pool_file, "the assumed libraries")), "assumed");
  pugi::xml_document pom;
  pom.load_file((driver_sources("jvm/config-reader") / "pom.xml").c_str());
  for (const pugi::xml_node each : pom.child("project").child("dependencies")) {
    pool.libraries[fmt::format("{}:{}", each.child_value("groupId"), each.child_value("artifactId"))] =
        each.child_value("version");
  }
  const Path folder =
      java_libraries(Jdk(), required_cache(kReadingSpring), pool, {pool.driver, pool.connector});
  const Json versions = Json::parse(read_file(folder / "versions.json"));
  Libraries libraries;
  for (const auto& [name, version] : versions.items()) libraries[name] = {version, jar_in(folder, name)};
  return libraries;
}

Json read_with_spring(const Json& request, const std::vector<Path>& resources, const Libraries& libraries,
                      const Path& folder) {
  const Jdk jdk;
  const Path reader = compiled_reader(jdk);
  Names class_path{reader / "classes", reader / "json.jar"};
  class_path.insert(class_path.end(), resources.begin(), resources.end());
  for (const auto& [name, library] : libraries) {
    if (!reaches_out(name)) class_path.push_back(library.jar);
  }
  write_file(folder / "poolchaos-request", to_text(request));
  // An argument may be no longer than 128 kB.
  write_file(folder / "poolchaos-class-path", "-cp " + to_text(join(class_path, ":")));
  Command command{
      .arguments = {jdk.program("java"), "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData",
                    "--add-opens=java.base/java.lang=ALL-UNNAMED", "-Djdk.net.hosts.file=/dev/null",
                    "-Dorg.springframework.boot.logging.LoggingSystem=none", "@poolchaos-class-path",
                    "poolchaos.reader.Main", "poolchaos-request", "poolchaos-answer"},
      .environment = {{"LC_ALL", "C.UTF-8"}},
      .folder = folder,
      .new_namespaces = CLONE_NEWUSER | CLONE_NEWNET,
      .user = ::getuid()};
  try {
    run_to_end(command, kJdkToolLimit);
  } catch (const NamespacesRefused&) {
    // The warp clock needs none, so neither may an audit. No name resolves even so.
    command.new_namespaces = 0;
    run_to_end(command, kJdkToolLimit);
  }
  return Json::parse(read_file(folder / "poolchaos-answer"));
}

}  // namespace poolchaos
