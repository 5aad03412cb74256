#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class SecretsInOutputs : public Workspace {
 protected:
  /// Looks in the terminal, and in the name and contents of every file.
  void expect_nowhere(const Names& secrets) const {
    std::map<Path, std::string> texts{{"the terminal", output}};
    for (const Path& path : std::filesystem::recursive_directory_iterator(folder / "poolchaos-out"))
      texts[path] = path.string() + (is_directory(path) ? "" : read_file(path));
    for (const auto& [place, text] : texts) {
      for (const std::string& secret : secrets)
        EXPECT_EQ(text.find(secret), std::string::npos) << secret << " in " << place;
    }
  }
};

TEST_F(SecretsInOutputs, AParameterIsHiddenWhereverItLands) {
  write("s.json", R"({"version": 1, "params": {"db_password": "example-one", "token_of_app": "unused"},
    "name": "s-${db_password}", "description": "${db_password}", "pools": {"p": {"name": "p-${token_of_app}"}},
    "servers": {"a": {"setup": "CREATE USER u IDENTIFIED BY 'ab''example-two'"}},
    "workload": [{"name": "w-${db_password}", "steps": [{"query": "SELECT `${token_of_app}`"}]}],
    "checks": [{"kind": "succeeds", "name": "${db_password}", "workload": "w-${db_password}"}]})");
  const Names secrets{"example-one", "example-two", "open-sesame"};
  EXPECT_EQ(
      poolchaos({"run", "s.json", "--set", "token_of_app=open-sesame", "--junit", "poolchaos-out/j.xml"}), 1);
  EXPECT_THAT(output, HasSubstr("Unknown column '***'"));
  expect_nowhere(secrets);
  EXPECT_EQ(poolchaos({"report", "poolchaos-out"}), 1);
  expect_nowhere(secrets);
  EXPECT_EQ(poolchaos({"run", "s.json", "--set", "db_pasword=open-sesame"}), 2);
  expect_nowhere(secrets);
}

TEST_F(SecretsInOutputs, AServerThatRefusesAStatementDoesNotGiveItAway) {
  for (const auto& [engine, sql] : std::map<std::string, std::string>{
           {"mariadb", R"("CREATE USER u IDENTIFIED BY 'ab'example_two'")"},
           {"postgresql", R"("CREATE ROLE u PASSWORD\n'ab' 'example_two'")"}}) {
    for (const bool is_setup : {true, false}) {
      write_scenario(fmt::format(R"("servers": {{"a": {{"engine": "{}", "setup": {}}}}},
          "workload": [{{"name": "w", "steps": [{{"query": {}}}]}}], "checks": [{{"kind": "succeeds"}}])",
                                 engine, is_setup ? sql : "[]", is_setup ? "\"SELECT 1\"" : sql));
      EXPECT_EQ(poolchaos({"run", "s.json", "--junit", "poolchaos-out/j.xml"}), is_setup ? 2 : 1);
      EXPECT_THAT(output, HasSubstr("syntax"));
      expect_nowhere({"example"});
    }
  }
}

TEST_F(SecretsInOutputs, AProgramCannotPrintOneInPiecesOrEncoded) {
  write("s.json", R"({"version": 1, "params": {"password": "sesame/\"open\""},
                      "checks": [{"kind": "bounded", "within": "10s"}]})");
  write("program", R"(#!/bin/sh
mariadb -u poolchaos -e 'DO 1'
printf 'one ses'; sleep 0.3; echo 'ame/"open"'
echo 'two sesame%2F%22open%22'; printf %s 'three sesame\/\"open\"'
echo 'lab sesame/"open"' >/proc/1/fd/2)",
        true);
  for (const std::string clock : {"real", "warp"}) {
    EXPECT_EQ(poolchaos({"exec", "s.json", "--clock", clock, "--", "./program"}), 0);
    const Path run = folder / "poolchaos-out/s/program";
    EXPECT_THAT(read_file(run / "program.log"), HasSubstr("one ***\ntwo ***\nthree ***"));
    EXPECT_THAT(read_file(run / (clock == "real" ? "lab.log" : "console.log")), HasSubstr("lab ***"));
    expect_nowhere({"sesame"});
  }
}

TEST_F(SecretsInOutputs, AShellsPromptIsNotHeldBack) {
  write("s.json", R"({"version": 1, "params": {"password": "sesame"}, "checks": [{"kind": "succeeds"}]})");
  variables["SHELL"] = write("shell", R"(#!/bin/sh
printf 'sesame ready> '; for _ in $(seq 200); do [ -e seen ] && exit; sleep 0.1; done; echo unseen)",
                             true);
  Running running(command({"shell", "s.json"}));
  EXPECT_TRUE(running.wait_for("*** ready> "));
  write("seen", "");
  EXPECT_EQ(running.wait(), "exited with status 0");
  EXPECT_THAT(running.output, Not(HasSubstr("unseen")));
}

TEST_F(SecretsInOutputs, ASweptPasswordNamesNoPool) {
  write("driver.sh", R"(#!/bin/sh
echo '{"event":"hello","protocol":1,"name":"toy","engines":[]}' >&4; read -r _ <&3)",
        true);
  write_scenario(R"("checks": [{"kind": "succeeds"}])", R"("driver": "command", "command": ["./driver.sh"])");
  EXPECT_EQ(poolchaos({"run", "s.json", "--sweep", "connection.password=sesame,hunter2"}), 3);
  EXPECT_THAT(output, HasSubstr("p,password-2"));
  expect_nowhere({"sesame", "hunter2"});
}

TEST_F(SecretsInOutputs, InheritedVariablesAreRecordedWithoutThem) {
  variables = {{"JAVA_TOOL_OPTIONS", "-Xss1m -Ddb.password=sesame"},
               {"PGCONNECT_TIMEOUT", "3"},
               {"PGPASSWORD", "hunter2"}};
  write_scenario(R"("workload": [{"name": "w", "steps": ["read"]}], "checks": [{"kind": "succeeds"}])");
  for (const char* clock : {"real", "warp"}) {
    ASSERT_EQ(poolchaos({"run", "s.json", "--clock", clock}), 0);
    const Json recorded = result().at("environment");
    EXPECT_EQ(recorded, events("start").at(0).at("environment"));
    EXPECT_EQ(recorded.at("JAVA_TOOL_OPTIONS"), "-Xss1m -Ddb.password=***");
    EXPECT_EQ(recorded.at("PGCONNECT_TIMEOUT"), "3");
    EXPECT_EQ(recorded.at("PGPASSWORD"), "***");
    EXPECT_THAT(output, AllOf(HasSubstr("warning: the environment sets"), HasSubstr("PGCONNECT_TIMEOUT"),
                              Not(HasSubstr("JAVA_TOOL_OPTIONS"))));
    expect_nowhere({"sesame", "hunter2"});
  }
}

}  // namespace
}  // namespace poolchaos
