#include "harness/project/project_build.hpp"

#include <unistd.h>

#include <algorithm>
#include <pugixml.hpp>
#include <set>

#include "harness/base/pattern.hpp"
#include "harness/host/toolchains/jdk.hpp"
#include "harness/host/toolchains/toolchain.hpp"
#include "harness/os/process.hpp"
#include "harness/os/tools.hpp"
#include "harness/os/user.hpp"
#include "harness/project/project_copy.hpp"
#include "harness/scenario/secrets/secrets.hpp"

namespace poolchaos {
namespace {

constexpr Duration kBuildLimit = 20min;
/// Each module's list of libraries.
constexpr const char* kListing = "poolchaos-jars";
/// Maven's effective models of all modules, and Gradle's Java version of each.
constexpr const char* kModels = "poolchaos-models";
constexpr const char* kJavaVersion = "poolchaos-java";

bool is_a_repository(const Path& folder) {
  return std::ranges::any_of(Names{".git", ".hg", ".svn", ".jj"},
                             [&](const std::string& name) { return exists(folder / name); });
}

/// From that folder outwards, as far as the top of its repository.
std::vector<Path> folders_around(Path folder) {
  std::vector<Path> folders{folder};
  while (!is_a_repository(folder) && folder != folder.root_path())
    folders.push_back(folder = folder.parent_path());
  return folders;
}

/// Both spellings of that file of Gradle's, together; none if there is neither.
std::optional<std::string> gradle_script(const Path& folder, const std::string& name) {
  std::optional<std::string> text;
  for (const char* extension : {".gradle", ".gradle.kts"}) {
    if (is_regular_file(folder / (name + extension)))
      text = text.value_or("") + read_file(folder / (name + extension));
  }
  return text;
}

std::vector<Path> maven_modules(const Path& folder) {
  pugi::xml_document pom;
  pom.load_file((folder / "pom.xml").c_str());
  std::vector<Path> modules;
  for (const pugi::xpath_node& module : pom.select_nodes("/project//modules/module"))
    modules.push_back(weakly_canonical(folder / trimmed(module.node().text().get())));
  return modules;
}

void add_maven_profiles(const Path& folder, std::set<Path>& seen, Names& profiles) {
  if (!seen.insert(folder).second) return;
  pugi::xml_document pom;
  pom.load_file((folder / "pom.xml").c_str());
  for (const pugi::xpath_node& id : pom.select_nodes("/project/profiles/profile/id"))
    profiles.push_back(trimmed(id.node().text().get()));
  for (const Path& module : maven_modules(folder)) add_maven_profiles(module, seen, profiles);
}

/// A hook or a wrapper that starts poolchaos sets these, and they lead to the real project.
Names without_ways_back() {
  Names command{find_program("env", {"/usr/bin"}).value()};
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE",
                           "GIT_OBJECT_DIRECTORY", "PWD", "OLDPWD", "MAVEN_BASEDIR", "MAVEN_PROJECTBASEDIR"})
    command.insert(command.end(), {"-u", name});
  return command;
}

/// Java takes its home from the password file, where a CI job's user may have none.
std::map<std::string, std::string> with_a_home() {
  if (const auto home = listed_home(); home && ::access(home->c_str(), W_OK) == 0) return {};
  return {{"JAVA_TOOL_OPTIONS", fmt::format("-Duser.home=\"{}\" {}", environment("HOME").value_or("."),
                                            environment("JAVA_TOOL_OPTIONS").value_or(""))}};
}

int java_number(const std::string& text) {
  const Match number = Pattern(R"(^\s*(?:1\.)?([0-9]{1,2})\b)").find(text);
  return number ? std::stoi(number[1]) : 0;
}

int java_of_maven_module(const Path& folder, const pugi::xml_document& models) {
  for (const pugi::xpath_node& project : models.select_nodes("/project | /projects/project")) {
    if (Path(project.node().child("build").child_value("directory")).parent_path() != folder) continue;
    const std::string compiler = "build/plugins/plugin[artifactId='maven-compiler-plugin']/configuration/";
    for (const std::string& place :
         Names{compiler + "release", "properties/maven.compiler.release", compiler + "target",
               "properties/maven.compiler.target", "properties/java.version"}) {
      if (const int java = java_number(project.node().select_node(place.c_str()).node().child_value()))
        return java;
    }
  }
  return 0;
}

ProjectModule read_module(const Path& folder, const Path& copy, const Path& resources) {
  static const Pattern kLine(R"(^\s*([^: ]+:[^: ]+):jar:(?:([^: ]+):)?([^: ]+):[a-z]+:(/.*\.jar).*)");
  ProjectModule module{folder, {folder / resources}};
  for (const std::string& line : split(read_file(folder / kListing), '\n')) {
    const Match fields = kLine.find(line);
    if (!fields) continue;
    Path jar = fields[4];
    // One in the copy is another module's, or else was checked in.
    if (fields[4].starts_with(copy.string() + "/")) {
      while (jar != copy && !exists(jar / kListing)) jar = jar.parent_path();
      module.needed.push_back(jar);
      module.resources.push_back(jar / resources);
    } else if (!fields.has(2)) {
      module.libraries[fields[1]] = {fields[3], jar};
    }
  }
  std::erase_if(module.resources, [](const Path& each) { return !exists(each); });
  return module;
}

}  // namespace

int newest_java_for_gradle(const std::string& wrapper_properties) {
  const Match found = Pattern(R"(/gradle-(\d{1,3})\.(\d{1,3}))").find(wrapper_properties);
  if (!found) return 0;
  const std::pair version(std::stoi(found[1]), std::stoi(found[2]));
  return version < std::pair(7, 3) ? 8 : version < std::pair(8, 5) ? 17 : version < std::pair(9, 1) ? 21 : 0;
}

Path outermost_project_folder(const Path& path) {
  const Path start = weakly_canonical(is_directory(path) ? absolute(path) : absolute(path).parent_path());
  Path outermost = start;
  for (const Path& folder : folders_around(start)) {
    if (is_a_repository(folder) || has_build_file(folder)) outermost = folder;
  }
  return outermost;
}

std::optional<ProjectBuild> ProjectBuild::around(const Path& path) {
  const Path start = canonical(is_directory(path) ? path : absolute(path).parent_path());
  const std::vector<Path> outwards = folders_around(start);
  const auto module = std::ranges::find_if(outwards, has_build_file);
  if (module == outwards.end()) return std::nullopt;
  // With no repository to bound it, a build further up may be anybody's, as in /tmp or a home folder.
  const bool is_bounded = is_a_repository(outwards.back());
  const Path within = start.lexically_relative(*module);
  if (!is_bounded && !contains({".", "src", "config"}, within.begin()->string())) return std::nullopt;
  ProjectBuild project;
  project.root_ = project.top_ = project.module_ = *module;
  project.is_maven_ = exists(*module / "pom.xml");
  for (const Path& folder : folders_around(*module)) {
    if (project.is_maven_) {
      const bool lists_it = std::ranges::count(maven_modules(folder), project.top_) > 0;
      if (lists_it) project.top_ = folder;
      // A parent need not list its children.
      if (lists_it || (exists(folder / "pom.xml") && folder == project.root_.parent_path()))
        project.root_ = folder;
    } else if (const auto settings = gradle_script(folder, "settings")) {
      if (is_bounded || settings->find(module->filename().string()) != std::string::npos)
        project.root_ = project.top_ = folder;
      break;
    }
  }
  return project;
}

std::optional<Path> ProjectBuild::wrapper() const {
  const Path script = top_ / (is_maven_ ? "mvnw" : "gradlew");
  // Projects often leave out the rest of it.
  const bool is_whole = exists(
      top_ / (is_maven_ ? ".mvn/wrapper/maven-wrapper.properties" : "gradle/wrapper/gradle-wrapper.jar"));
  return exists(script) && is_whole ? std::optional(script) : std::nullopt;
}

std::string ProjectBuild::describe() const {
  return fmt::format("{}{}", is_maven_ ? "Maven" : "Gradle", wrapper() ? " wrapper" : "");
}

void ProjectBuild::copy_to(const Path& copy) const {
  copy_project(root_, copy);
}

Names ProjectBuild::profiles_among(Names wanted) const {
  Names mavens;
  std::set<Path> seen;
  for (const Path& folder : {root_, top_, module_}) add_maven_profiles(folder, seen, mavens);
  // Gradle has no profiles, but a property of that name is the custom.
  const std::string script =
      gradle_script(top_, "build").value_or("") + gradle_script(module_, "build").value_or("");
  std::erase_if(wanted, [&](const std::string& name) {
    return is_maven_ ? !contains(mavens, name)
                     : replaced(script, "'", "\"").find(fmt::format(R"(hasProperty("{}"))", name)) ==
                           std::string::npos;
  });
  return wanted;
}

Names ProjectBuild::maven_arguments() const {
  Names arguments{"--batch-mode", "--quiet", "resources:resources"};
  // Without a jar of it, Maven would look for a module in a repository.
  if (!maven_modules(top_).empty()) arguments.insert(arguments.end(), {"jar:jar", "jar:test-jar"});
  if (module_ != top_ && maven_modules(module_).empty())
    arguments.insert(arguments.end(), {"--also-make", "--projects", module_.lexically_relative(top_)});
  arguments.insert(
      arguments.end(),
      {"dependency:list", "-DincludeScope=runtime", "-DoutputAbsoluteArtifactFilename",
       fmt::format("-DoutputFile={}", kListing), "help:effective-pom", fmt::format("-Doutput={}", kModels)});
  return arguments;
}

std::vector<ProjectModule> ProjectBuild::resolve(const Path& copy, const Names& profiles) const {
  Command command{.environment = with_a_home(), .folder = copy / top_.lexically_relative(root_)};
  command.environment["TMPDIR"] = command.environment["GIT_CEILING_DIRECTORIES"] = copy.parent_path();
  if (wrapper()) {
    // In the copy, it is made as a checkout on Linux would have it.
    const Path script = command.folder / wrapper()->filename();
    write_whole(script, replaced(read_file(*wrapper()), "\r\n", "\n"));
    permissions(script, std::filesystem::perms::owner_all);
    command.arguments = {script};
    const Path properties = top_ / "gradle/wrapper/gradle-wrapper.properties";
    const int newest = !is_maven_ && exists(properties) ? newest_java_for_gradle(read_file(properties)) : 0;
    if (newest > 0)
      command.environment["JAVA_HOME"] = (Jdk().version() > newest ? Jdk(newest) : Jdk()).home();
  } else {
    command.arguments = {
        is_maven_ ? find_maven()
                  : require_tool({.program = "gradle", .variable = "POOLCHAOS_GRADLE", .recipe = "gradle"})};
  }
  std::ranges::copy(
      is_maven_ ? maven_arguments()
                : Names{"--no-daemon", "--quiet", "-Dorg.gradle.configuration-cache=false", "--init-script",
                        driver_sources("jvm/config-reader") / "class-path.gradle", "poolchaosClassPath"},
      std::back_inserter(command.arguments));
  for (const std::string& profile : profiles) command.arguments.push_back("-P" + profile);
  const Names launcher = without_ways_back();
  command.arguments.insert(command.arguments.begin(), launcher.begin(), launcher.end());
  try {
    run_to_end(command, kBuildLimit);
  } catch (const Error& problem) {
    throw Error("{}: its {} could not tell what it runs on; --no-project assumes versions instead. {}",
                top_.string(), describe(),
                Secrets(Json()).hide_in_text(replaced(replaced(problem.what(), launcher.front() + " ", "It "),
                                                      copy.string(), root_.string())));
  }
  pugi::xml_document models;
  models.load_file((command.folder / kModels).c_str());
  std::vector<ProjectModule> modules;
  for (const Path& file : std::set<Path>(std::filesystem::recursive_directory_iterator(copy), {})) {
    if (file.filename() != kListing) continue;
    const Path folder = file.parent_path();
    modules.push_back(read_module(folder, copy, is_maven_ ? "target/classes" : "build/resources/main"));
    modules.back().java =
        is_maven_ ? java_of_maven_module(folder, models) : java_number(read_file(folder / kJavaVersion));
  }
  return modules;
}

}  // namespace poolchaos
