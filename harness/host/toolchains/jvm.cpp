// The command that starts a JDBC driver.

#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/base/pattern.hpp"
#include "harness/host/toolchains/maven.hpp"
#include "harness/host/toolchains/maven_project.hpp"
#include "harness/host/toolchains/toolchain.hpp"
#include "harness/os/cache.hpp"
#include "harness/os/process.hpp"

namespace poolchaos {
namespace {

/// The JVM's archive of classes, parsed and verified ahead of time. It records where the jars are, so it is
/// a cache entry of its own.
Path class_archive(const Jdk& jdk, const Path& cache, const Path& libraries, const std::string& class_path,
                   const Names& training) {
  const std::string java = jdk.program("java");
  const std::string inputs = file_stamp(jdk.home() / "lib/modules") + file_stamp(libraries / "driver.jar");
  const auto build = [&](const Path& folder) {
    Names train{java,       "-XX:TieredStopAtLevel=1", "-XX:DumpLoadedClassList=classes", "-cp",
                class_path, "poolchaos.jdbc.Training"};
    train.insert(train.end(), training.begin(), training.end());
    run_to_end({.arguments = train, .folder = folder}, kJdkToolLimit);
    run_to_end({.arguments = {java, "-Xshare:dump", "-XX:+UseSerialGC", "-XX:SharedClassListFile=classes",
                              "-XX:SharedArchiveFile=classes.jsa", "-cp", class_path},
                .folder = folder},
               kJdkToolLimit);
  };
  return cached(cache, "jdbc-classes", inputs, build) / "classes.jsa";
}

bool is_before(const Pool& pool, int java) {
  return pool.java > 0 && pool.java < java;
}

}  // namespace

Names jvm_options(const Pool& pool) {
  const Names own = pool.file.value("jvm", Json::object()).value("options", Names());
  const auto has = [&](const char* pattern) {
    return std::ranges::any_of(own, [&](const auto& each) { return Pattern(pattern).matches(each); });
  };
  Names options{"-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-XX:+UnlockDiagnosticVMOptions",
                "-XX:GuaranteedSafepointInterval=0"};
  if (!is_before(pool, 15)) options.emplace_back("-XX:AsyncDeflationInterval=0");
  if (!is_before(pool, 9)) {
    options.insert(options.end(), {"-XX:CompileThresholdScaling=20",
                                   "--add-opens=java.base/java.util.concurrent=ALL-UNNAMED"});
    for (const Json& dependency : java_dependencies(pool))
      std::ranges::copy(dependency.value("jvm", Names()), std::back_inserter(options));
  }
  if (!has(R"(-XX:\+Use\w+GC)")) options.emplace_back("-XX:+UseSerialGC");
  // A small heap is soon touched all over, so that its first use does not look like a leak.
  if (!has("-Xm[sxn].*")) options.emplace_back("-Xms32m");
  options.insert(options.end(), own.begin(), own.end());
  return options;
}

Names jdbc_command(const Pool& pool, const std::string& engine, const Path& cache) {
  const std::string connector = pool.connector.empty() ? engine : pool.connector;
  const Names parts{pool.driver, connector};
  check_java_libraries(pool);
  const Jdk jdk = pool.java > 0 ? Jdk(pool.java) : Jdk();
  const Path libraries = java_libraries(Jdk(), cache, pool, parts);
  const Json versions = Json::parse(read_file(libraries / "versions.json"));
  Names jars{libraries / "driver.jar"};
  for (const auto& [name, version] : versions.items()) jars.push_back(jar_in(libraries, name));
  const std::string class_path = join(jars, ":");

  const Json& own = pool.descriptor();
  const Json library{{"name", pool.driver},
                     {"adapter", own.at("adapter")},
                     {"settings", own.at("settings")},
                     {"links", own.value("links", Names())},
                     {"jvm", pool.request.value("jvm", Json::object())}};
  Names arguments{to_text(library), connector, to_text(versions)};
  for (const std::string& part : parts) {
    for (const std::string& name : java_part(pool, part).at("libraries").get<Names>()) {
      if (!versions.contains(name)) continue;
      arguments.push_back(jar_in(libraries, name));
      if (const int needed = java_needed_by(arguments.back()); is_before(pool, needed))
        throw Error("{}: jvm.version: {} {} needs Java {}", pool.where, name, versions.value(name, ""),
                    needed);
    }
  }
  Names command{jdk.program("java")};
  if (!is_before(pool, 11))
    command.push_back("-XX:SharedArchiveFile=" +
                      class_archive(jdk, cache, libraries, class_path, arguments).string());
  std::ranges::copy(jvm_options(pool), std::back_inserter(command));
  command.insert(command.end(), {"-cp", class_path, "poolchaos.jdbc.Main"});
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

Json jdbc_names(const Pool& pool, const std::string& engine) {
  Names command = driver_command(pool, engine);
  std::ranges::replace(command, std::string("poolchaos.jdbc.Main"), std::string("poolchaos.jdbc.Catalogue"));
  // The libraries may have logged something first.
  return Json::parse(split(trimmed(run_to_end({.arguments = command}, kJdkToolLimit)), '\n').back());
}

}  // namespace poolchaos
