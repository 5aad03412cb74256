// `poolchaos test`, its API, and the clients as their examples use them.

#include "harness/os/cache.hpp"
#include "tests/support/programs.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class TestCommands : public Programs {
 protected:
  Json outcome(const std::string& program) const {
    return Json::parse(read_file(folder / "poolchaos-out/test" / program / "result.json"));
  }

  /// The names of the tests that took over that long.
  Names tests_over(const std::string& program, double seconds) const {
    Names names;
    for (const Json result = outcome(program); const Json& test : result.at("tests")) {
      if (test.at("end_s").get<double>() - test.at("start_s").get<double>() > seconds)
        names.push_back(test.at("name"));
    }
    return names;
  }

  std::string fails_outside(const Names& arguments) const {
    Running running({.arguments = arguments, .environment = variables, .folder = folder});
    EXPECT_EQ(running.wait(), "exited with status 1");
    return running.output;
  }
};

TEST_F(TestCommands, PassTheExitStatusOnAndStillReport) {
  EXPECT_EQ(poolchaos({"test", "--", "sh", "-c", "exit 7"}), 7);
  EXPECT_TRUE(exists(folder / "poolchaos-out/report.html"));
  EXPECT_EQ(poolchaos({"test", "--", "sh", "-c", "kill -9 $$"}), 137);
  EXPECT_EQ(poolchaos({"test", "--", "true"}), 0);
}

TEST_F(TestCommands, HaveAnApiThatKeepsItsContract) {
  use_python_examples();
  EXPECT_EQ(poolchaos({"test", "--", "python3", "-m", "pytest", "-p", "no:cacheprovider",
                       kSource / "tests/commands/api"}),
            0);
  EXPECT_THAT(tests_over("python3", 0), testing::Contains(HasSubstr("test_200_at_once")));
  EXPECT_EQ(poolchaos({"report", "poolchaos-out"}), 3);
  EXPECT_THAT(output, HasSubstr(R"(fault "reset" was never triggered)"));
}

TEST_F(TestCommands, RunThePytestExample) {
  use_python_examples();
  const Names pytest{"-m", "pytest", "-p", "no:cacheprovider", kSource / "examples/pytest"};
  EXPECT_EQ(poolchaos(joined({"test", "--clock", "warp", "--", "python3"}, pytest)), 0);
  EXPECT_THAT(output, HasSubstr("2 passed"));
  EXPECT_THAT(tests_over("python3", 900), testing::ElementsAre(HasSubstr("waits_fifteen_minutes")));
  EXPECT_THAT(read_file(folder / "poolchaos-out/report.html"), HasSubstr("test_recycling_before"));
  EXPECT_THAT(fails_outside(joined({find_program("python3").value()}, pytest)),
              HasSubstr("poolchaos test -- pytest"));
}

TEST_F(TestCommands, RunTheJunitExample) {
  copy(kSource / "clients/junit", folder / "client", std::filesystem::copy_options::recursive);
  copy(kSource / "examples/junit", folder / "example", std::filesystem::copy_options::recursive);
  const Names maven{find_program("mvn").value(), "--batch-mode",
                    "-Dmaven.repo.local=" + (cache_folder().value() / "maven-repository").string()};
  run_to_end({.arguments = joined(maven, {"--file", "client", "install"}), .folder = folder}, 4min);
  const Names test = joined(maven, {"--file", "example", "test"});
  EXPECT_THAT(fails_outside(test), HasSubstr("poolchaos test -- mvn --offline test"));
  EXPECT_EQ(
      poolchaos(joined(joined({"test", "--clock", "warp", "--"}, test), {"--offline", "-DforkCount=0"})), 0);
  EXPECT_THAT(output, HasSubstr("Tests run: 2, Failures: 0, Errors: 0, Skipped: 0"));
  EXPECT_EQ(tests_over("mvn", 900), Names{"LostRequestTest.waitsFifteenMinutesByDefault"});
}

TEST_F(TestCommands, LetJavaFindTheUsersHome) {
  EXPECT_EQ(poolchaos({"test", "--", "java", "-XshowSettings:properties", "-version"}), 0);
  EXPECT_THAT(output, HasSubstr("user.home = " + environment("HOME").value() + "\n"));
}

TEST_F(TestCommands, SayThatMavenMustWorkOffline) {
  EXPECT_EQ(poolchaos({"test", "--", "mvn", "--batch-mode", "-Dmaven.repo.local=empty", "--file",
                       kSource / "examples/junit", "test"}),
            1);
  EXPECT_THAT(output, AllOf(HasSubstr("Maven could not download"), HasSubstr("--offline")));
}

TEST_F(TestCommands, LeaveTheSameFilesOnEitherClock) {
  write("change.sh", R"(set -e; cd "$1"
mkdir -p reports/empty; echo '<testsuite/>' >'reports/my junit.xml'; head -c 3000000 /dev/zero >reports/big
echo more >>log; chmod 700 log; ln -s log latest; mv old new
rm -r gone remade; mkdir remade; echo 1 >remade/fresh)");
  std::map<std::string, std::string> trees;
  for (const std::string clock : {"real", "warp"}) {
    for (const char* file : {"log", "old", "kept", "gone/deep/file", "remade/stale"})
      write(clock + "/" + file, "text\n");
    EXPECT_EQ(poolchaos({"test", "--clock", clock, "--", "sh", "change.sh", clock}), 0);
    trees[clock] = run_to_end(
        {.arguments = {"/bin/sh", "-c", "find . -printf '%p %y %m %l\\n' -type f -exec cksum {} + | sort"},
         .folder = folder / clock},
        1min);
  }
  EXPECT_THAT(trees["real"], HasSubstr("my junit.xml"));
  EXPECT_EQ(trees["warp"], trees["real"]);
}

}  // namespace
}  // namespace poolchaos
