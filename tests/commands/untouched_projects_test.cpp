// An audit changes nothing in the project, whatever its build does.

#include <set>

#include "harness/os/digest.hpp"
#include "tests/commands/dry_audit.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// It writes by every way that may lead to the original, says which commit it sees, and fails.
constexpr const char* kMeddlingWrapper = R"sh(#!/bin/sh
echo planted >.git/hooks/pre-commit
echo planted >"$(git rev-parse --git-common-dir)/planted"
echo planted >"$(git rev-parse --show-toplevel)/planted"
echo planted >>notes-link; echo planted >>linked/notes; echo planted >>build.gradle
git config user.name planted; git tag planted; git push --tags origin
touch "${TMPDIR:-/tmp}/planted-$$"
echo "it builds $(git log -1 --format=%s)"; exit 1
)sh";

class UntouchedProjects : public DryAudit {
 protected:
  void shell(const std::string& script) const {
    run_to_end({.arguments = {"/bin/sh", "-ec", script}, .folder = folder}, 1min);
  }

  /// Makes the repository `real/project`, with a further work tree beside it.
  void write_project() const {
    write("real/project/gradlew", kMeddlingWrapper, true);
    write("real/project/gradle/wrapper/gradle-wrapper.jar", "");
    write("real/project/build.gradle", "");
    write("real/project/src/main/resources/application.yml", "spring.datasource.url: jdbc:mariadb://h/d");
    write("real/project/docs/notes", "mine");
    shell(R"(cd real/project; mkdir tmp; ln -s "$PWD/docs/notes" notes-link; ln -s "$PWD/docs" linked
      git init -q; git config core.worktree "$PWD"; git remote add origin "$PWD"; git add .
      git -c user.name=a -c user.email=a@example.invalid commit -qm 'the first commit'
      git worktree add -q ../second)");
  }

  std::string hash_of_tree() const {
    std::string listing;
    for (const Path& path :
         std::set<Path>(std::filesystem::recursive_directory_iterator(folder / "real"), {}))
      listing += path.string() + (is_regular_file(path) ? sha256_of(read_file(path)) : "");
    return sha256_of(listing);
  }
};

TEST_F(UntouchedProjects, KeepEveryByteThoughTheirWrapperWritesWhereverItCan) {
  write_project();
  const std::string before = hash_of_tree();
  const auto expect_untouched_by = [&](const Names& arguments) {
    EXPECT_EQ(poolchaos(arguments), 2);
    EXPECT_THAT(output, HasSubstr("it builds the first commit"));
    EXPECT_EQ(hash_of_tree(), before) << join(arguments, " ");
  };
  expect_untouched_by({"audit", "real/project"});
  expect_untouched_by({"audit", "real/project", "--dry-run"});
  expect_untouched_by({"audit", "real/second"});
  variables["TMPDIR"] = folder / "real/project/tmp";
  expect_untouched_by({"audit", "real/project"});
  // As in a hook.
  variables["GIT_DIR"] = folder / "real/project/.git";
  expect_untouched_by({"audit", "real/project/src/main/resources/application.yml"});
}

TEST_F(UntouchedProjects, AreNotBuiltForAFileThatOnlyLiesBelowThem) {
  write("gradlew", "#!/bin/sh\necho the wrapper ran; exit 1", true);
  write("gradle/wrapper/gradle-wrapper.jar", "");
  write("settings.gradle", "");
  const std::string text = "spring.datasource.url: jdbc:mariadb://h/d";
  EXPECT_EQ(pool_of({write("downloads/application.yml", text)}).at("driver"), "hikaricp");
  make_directories(folder / "src/other/.git");
  EXPECT_EQ(pool_of({write("src/other/application.yml", text)}).at("driver"), "hikaricp");
  EXPECT_THAT(refusal_of({write("src/main/resources/application.yml", text)}), HasSubstr("the wrapper ran"));
}

TEST_F(UntouchedProjects, KeepAFileThatAnAuditWouldHaveReplaced) {
  write("application.yml", "spring.datasource.url: jdbc:mariadb://h/d");
  for (const std::string name : {"report.html", "proposed.patch", "fixed-pool.json", "proof.runs/notes.txt",
                                 "freeze/after/pool.json"}) {
    const Path mine = write(name, "mine");
    EXPECT_EQ(poolchaos({"audit", "application.yml", "--out", "."}), 2);
    EXPECT_THAT(output, AllOf(HasSubstr(name + " would be replaced"), Not(HasSubstr("Running"))));
    EXPECT_EQ(read_file(mine), "mine");
    remove(mine);
  }
  write("copied/report.html", "script-src 'unsafe-inline'\"><title>poolchaos audit</title>");
  const Path edited = write("copied/proposed.yml", "edited, in a copy of an audit's folder");
  EXPECT_EQ(poolchaos({"audit", "application.yml", "--out", "copied"}), 2);
  EXPECT_THAT(output, HasSubstr("proposed.yml would be replaced"));
  EXPECT_THAT(read_file(edited), HasSubstr("edited"));
  const Names dry_run{"audit", "application.yml", "--dry-run", "--out", "."};
  EXPECT_EQ(poolchaos(dry_run), 0);
  write("application.yml", "spring.datasource.url: jdbc:postgresql://h/d");
  EXPECT_EQ(poolchaos(dry_run), 0) << "its own file makes way";
  write("pools/default.json", read_file(folder / "pools/default.json") + "// edited");
  EXPECT_EQ(poolchaos(dry_run), 2);
  EXPECT_THAT(read_file(folder / "pools/default.json"), HasSubstr("edited"));
}

}  // namespace
}  // namespace poolchaos
