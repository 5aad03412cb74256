#pragma once

#include <map>

#include "harness/base/text.hpp"
#include "harness/os/files.hpp"

namespace poolchaos {

struct Library {
  std::string version;
  Path jar;
};
/// By "group:artifact".
using Libraries = std::map<std::string, Library>;

/// What one module of a Java project runs on. Its paths are in the copy that was built.
struct ProjectModule {
  Path folder;
  /// As the build leaves them: its own, and then those of the modules that it needs.
  std::vector<Path> resources;
  Libraries libraries;
  /// The Java that it is compiled for, such as 8; zero if the build does not say.
  int java = 0;
  /// The folders of the project's other modules that it needs.
  std::vector<Path> needed;
};

/// The newest long-term release of Java that the wrapper's Gradle runs on; zero if any will do.
int newest_java_for_gradle(const std::string& wrapper_properties);

/// The top of the repository around that file or folder, or else of the builds around it, or else its own
/// folder.
Path outermost_project_folder(const Path& path);

/// A user's Maven or Gradle project.
class ProjectBuild {
 public:
  /// The one that has that file or folder in it, if there is one within its repository. Outside any, the file
  /// must lie where a build keeps its own.
  static std::optional<ProjectBuild> around(const Path& path);

  /// "Maven" or "Gradle", and whether by the project's wrapper.
  std::string describe() const;
  /// The outermost folder that the build may need.
  const Path& root() const { return root_; }
  /// The innermost that has a build file, and that holds the path.
  const Path& module() const { return module_; }

  /// Copies root(), without what earlier builds made.
  void copy_to(const Path& copy) const;
  /// Those of the names that are profiles of the build.
  Names profiles_among(Names wanted) const;
  /// Runs the build tool in such a copy. It fetches libraries and prepares resources, but compiles nothing
  /// and goes through none of Maven's phases, whose plugins may rewrite sources or reach a database. Throws,
  /// with the tool's last lines, if it fails.
  std::vector<ProjectModule> resolve(const Path& copy, const Names& profiles) const;

 private:
  std::optional<Path> wrapper() const;
  Names maven_arguments() const;

  bool is_maven_ = false;
  Path root_;
  /// Where the tool is started.
  Path top_;
  Path module_;
};

}  // namespace poolchaos
