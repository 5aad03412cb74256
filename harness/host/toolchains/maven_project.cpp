#include "harness/host/toolchains/maven_project.hpp"

#include <sstream>

#include "harness/base/error.hpp"
#include "harness/base/pattern.hpp"
#include "harness/host/toolchains/maven.hpp"
#include "harness/host/toolchains/pins.hpp"
#include "harness/host/toolchains/toolchain.hpp"
#include "harness/os/process.hpp"
#include "harness/os/tools.hpp"

namespace poolchaos {
namespace {

constexpr Duration kMavenLimit = 10min;

Path shared_java() {
  return driver_sources("jvm") / "shared";
}

}  // namespace

Path find_maven() {
  return require_tool({.program = "mvn", .variable = "POOLCHAOS_MVN", .recipe = "java"});
}

pugi::xml_node add_coordinates(pugi::xml_node node, const std::string& name, const std::string& version) {
  const size_t colon = name.find(':');
  node.append_child("groupId").text() = name.substr(0, colon).c_str();
  node.append_child("artifactId").text() = name.substr(colon + 1).c_str();
  if (!version.empty()) node.append_child("version").text() = version.c_str();
  return node;
}

std::vector<Jar> resolve_jars(const Jdk& jdk, const Path& cache, const Path& folder,
                              const std::string& scope) {
  const Path maven = find_maven();
  const Path repository = cache / "maven-repository";
  remove_damaged_artifacts(repository);
  // Maven splits its options at spaces, which the cache's path may have.
  create_symlink(plugin_guard(jdk, cache), folder / "guard.jar");
  try {
    run_to_end(
        {.arguments = {maven, "--batch-mode", "--quiet", "--strict-checksums", "--update-snapshots",
                       "dependency:list", "-Dmaven.repo.local=" + repository.string(),
                       "-DincludeScope=" + scope, "-DoutputAbsoluteArtifactFilename", "-DoutputFile=jars"},
         .environment = {{"JAVA_HOME", jdk.home()},
                         {"MAVEN_OPTS", "-XX:TieredStopAtLevel=1 -javaagent:guard.jar " +
                                            environment("MAVEN_OPTS").value_or("")}},
         .folder = folder},
        kMavenLimit);
  } catch (const Error& error) {
    check_pinned_jars(repository);
    static const Pattern kMissing(
        R"((?:find artifact|descriptor for|transfer artifact) ([^: ]+:[^: ]+):(?:jar|pom):([^: ]+))");
    const Match missing = kMissing.find(error.what());
    if (!missing) throw;
    throw Error(
        "Maven could not get version {} of {}; correct it under \"libraries\", or, if it exists, check that "
        "Maven "
        "can reach its repository. {}",
        missing[2], missing[1], error.what());
  }
  check_pinned_jars(repository);
  static const Pattern kLine(R"(^\s*([^: ]+:[^: ]+):jar:(?:[^: ]+:)?([^: ]+):\w+:(/.*\.jar).*)");
  std::vector<Jar> jars;
  std::istringstream list(read_file(folder / "jars"));

  for (std::string line; std::getline(list, line);) {
    if (const Match fields = kLine.find(line)) jars.push_back({fields[1], fields[2], fields[3]});
  }
  for (const char* scratch : {"jars", "guard.jar"}) remove(folder / scratch);
  return jars;
}

void compile_driver(const Jdk& jdk, const Path& sources, const std::vector<Jar>& jars, const Path& folder) {
  Names class_path;
  for (const Jar& jar : jars) class_path.push_back(jar.file);
  compile_java(jdk, {shared_java(), sources}, class_path, folder);
}

void compile_java(const Jdk& jdk, const std::vector<Path>& sources, const Names& class_path,
                  const Path& folder) {
  Names compile{jdk.program("javac"),
                "-J-XX:TieredStopAtLevel=1",
                "--release",
                "8",
                "-proc:none",
                "-nowarn",
                "-d",
                "classes",
                "-cp",
                join(class_path, ":")};
  for (const Path& top : sources) {
    for (const Path& file : std::filesystem::recursive_directory_iterator(top)) {
      if (file.extension() == ".java") compile.push_back(file);
    }
  }
  run_to_end({.arguments = compile, .folder = folder}, kJdkToolLimit);
}

std::string java_inputs(const Path& sources, const Pool& pool) {
  return build_inputs(shared_java(), {}) + build_inputs(sources, pool);
}

}  // namespace poolchaos
