#include "harness/project/project_copy.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "harness/base/text.hpp"
#include "harness/os/cache.hpp"

namespace poolchaos {
namespace {

bool is_made_by_a_tool(const Path& path) {
  const std::string name = path.filename();
  return contains({"node_modules", ".gradle", "poolchaos-out"}, name) ||
         (contains({"target", "build"}, name) && is_directory(path) && has_build_file(path.parent_path()) &&
          !has_build_file(path) && !exists(path / "src"));
}

/// Only what says how to read the repository. Other keys name its work tree, its hooks and its remotes.
std::string plain_git_config(const Path& file) {
  std::string kept;
  for (const std::string& line : split(exists(file) ? read_file(file) : "", '\n')) {
    if (contains({"[core]", "[extensions]", "repositoryformatversion", "objectformat", "refstorage",
                  "filemode", "autocrlf"},
                 lower_case(trimmed(line.substr(0, line.find('='))))))
      kept += line + "\n";
  }
  return kept;
}

void copy_git(const Path& git, const Path& to, const std::set<Path>& above);

/// `above` has the folders that are not entered, which ends the circles of links.
void copy_tree(const Path& from, const Path& to, std::set<Path> above) {
  if (is_made_by_a_tool(from) || ::access(from.c_str(), R_OK) != 0) return;
  if (from.filename() == ".git") return copy_git(from, to, above);
  if (is_regular_file(from)) {
    copy_file(from, to, std::filesystem::copy_options::overwrite_existing);
    // Maven's copy of a read-only resource could not be replaced in a second build.
    permissions(to, std::filesystem::perms::owner_write, std::filesystem::perm_options::add);
  }
  if (!is_directory(from) || !above.insert(canonical(from)).second) return;
  make_directories(to);
  for (const Path& path : std::filesystem::directory_iterator(from))
    copy_tree(path, to / path.filename(), above);
}

/// In a submodule or a further work tree, `git` is a file that says where the repository is.
void copy_git(const Path& git, const Path& to, const std::set<Path>& above) {
  const auto led_to = [](const Path& file) {
    return file.parent_path() / trimmed(replaced(read_file(file), "gitdir:", ""));
  };
  const Path own = is_regular_file(git) ? led_to(git) : git;
  const Path common = is_regular_file(own / "commondir") ? led_to(own / "commondir") : own;
  if (!is_directory(own) || !is_directory(common)) return;
  make_directories(to / "hooks");
  for (const Path& folder : common == own ? std::vector{own} : std::vector{common, own}) {
    for (const Path& path : std::filesystem::directory_iterator(folder)) {
      if (!contains(
              {"config", "config.worktree", "commondir", "gitdir", "hooks", "lfs", "modules", "worktrees"},
              path.filename().string()))
        copy_tree(path, to / path.filename(), above);
    }
  }
  write_file(to / "config", plain_git_config(common / "config"));
}

}  // namespace

bool has_build_file(const Path& folder) {
  return std::ranges::any_of(
      Names{"pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"},
      [&](const std::string& name) { return exists(folder / name); });
}

void copy_project(const Path& from, const Path& to) {
  make_directories(to);
  // A CI job may keep either inside its checkout.
  std::set<Path> left_out{canonical(from), canonical(to.parent_path())};
  if (const auto cache = cache_folder()) left_out.insert(canonical(*cache));
  for (const Path& path : std::filesystem::directory_iterator(from))
    copy_tree(path, to / path.filename(), left_out);
}

}  // namespace poolchaos
