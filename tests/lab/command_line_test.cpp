#include <pugixml.hpp>

#include "reports/junit.hpp"
#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::HasSubstr;
using testing::Not;

class CommandLine : public Workspace {};

const std::string kOneRead = R"("workload": [{"name": "w", "steps": ["read"]}])";

TEST_F(CommandLine, TheLabRunsWithoutRootInCi) {
  EXPECT_FALSE(environment("CI") && ::geteuid() == 0) << "run the tests through .ci/run";
  EXPECT_EQ(poolchaos({"doctor"}), 0);
  EXPECT_THAT(output, HasSubstr("This machine can run scenarios."));
}

TEST_F(CommandLine, DoctorNamesWhatIsMissingAndTheFix) {
  Command restricted = command({"doctor"});
  restricted.environment["POOLCHAOS_MARIADBD"] = "/nowhere/mariadbd";
  restricted.arguments.insert(
      restricted.arguments.begin(),
      {"/bin/sh", "-c", R"(echo 0 > /proc/sys/user/max_user_namespaces && exec "$@")", "sh"});
  restricted.new_namespaces = CLONE_NEWUSER;
  Running doctor(restricted);
  EXPECT_EQ(doctor.wait(), "exited with status 2");
  EXPECT_THAT(doctor.output, HasSubstr("fix: sudo sysctl -w user.max_user_namespaces="));
  EXPECT_THAT(doctor.output, HasSubstr("POOLCHAOS_MARIADBD names /nowhere/mariadbd"));
}

TEST_F(CommandLine, ARunLeavesItsResultHistoryAndInputs) {
  ASSERT_EQ(run(kOneRead + R"(, "client": {"sysctl": {"net.ipv4.tcp_retries2": 7}})",
                R"("timeouts": {"socket": "2s"})", {"--seed", "42"}),
            0);
  const Json found = result();
  EXPECT_EQ(found.at("verdict"), "pass");
  EXPECT_EQ(found.at("seed"), 42);
  EXPECT_EQ(found.at("peak_connections"), 1);
  EXPECT_EQ(found.at("sysctl").at("net.ipv4.tcp_retries2"), "7");
  EXPECT_EQ(found.at("sysctl").at("net.ipv4.tcp_keepalive_time"), "7200");
  EXPECT_EQ(found.at("effective").at("timeouts"), Json({{"socket", 2000}}));
  EXPECT_THAT(found.at("servers").at("a").at("version"), HasSubstr("MariaDB"));
  EXPECT_THAT(output, Not(HasSubstr("\x1b"))) << "a pipe gets plain lines";
  EXPECT_EQ(poolchaos({"run", run_folder() / "scenario.json", "--out", "again"}), 0)
      << "the resolved inputs run by themselves";
}

TEST_F(CommandLine, TheExitStatusTellsFailureFromUnknown) {
  const std::string bad_sql = R"("workload": [{"name": "w", "steps": [{"query": "SELEC 1"}]}], )";
  const std::string succeeds = R"("checks": [{"kind": "succeeds"}])";
  EXPECT_EQ(run(bad_sql + succeeds), 1);
  EXPECT_EQ(run(bad_sql + succeeds + R"(, "expect_fail": {"p": ["succeeds"]})"), 0);
  EXPECT_EQ(run(kOneRead + "," + succeeds + R"(, "expect_fail": {"p": ["succeeds"]})"), 1);
  EXPECT_EQ(run(kOneRead +
                R"(, "faults": [{"kind": "drop", "on": {"workload": "w", "before": "query", "nth": 2}}])"),
            3);
  EXPECT_THAT(output, HasSubstr("never triggered"));
}

TEST_F(CommandLine, APoolFileReplacesPoolsAndExpectations) {
  write_scenario(R"("params": {"limit": "1h"}, "workload": [{"name": "w", "steps": [{"slow": "500ms"}]}],
                    "expect_fail": {"p": ["bounded"]}, "checks": [{"kind": "bounded", "within": "${limit}"}])");
  write("pools/p.json", R"({"version": 1, "max_size": 3})");
  EXPECT_EQ(poolchaos({"run", ".", "--pool", "pools/p.json"}), 0);
  EXPECT_EQ(result().at("effective").at("max_size"), 3);
  EXPECT_EQ(poolchaos({"run", ".", "--pool", "pools/p.json", "--set", "limit=200ms"}), 1);
}

TEST_F(CommandLine, BadInputStopsEverythingBeforeAnyRun) {
  write_scenario(kOneRead);
  write("z.json", "{\"version\": 1,\n \"chekcs\": []}");
  const std::vector<std::pair<Names, std::string>> cases{
      {{"run", "s.json", "z.json"}, R"(z.json:2: chekcs: unknown key "chekcs"; did you mean "checks"?)"},
      {{"run", "."}, "z.json:2"},
      {{"check", "s.json", "z.json"}, "z.json:2"},
      {{"run", "s.json", "s.json"}, "would both write"},
      {{"run", "missing.json"}, "cannot read missing.json: No such file"},
      {{"run", "s.json", "--set", "x=1"}, "no such parameter"},
      {{"run", "s.json", "--juint", "x"}, "did you mean \"--junit\"?"},
      {{"run", "s.json", "--seed", "-1"}, "expected a whole number"},
      {{"run", "s.json", "--out", "/dev/null/out"}, "cannot make the folder"},
      {{"rnu"}, "did you mean \"run\"?"},
      {{"lab"}, "only poolchaos itself"},
  };
  for (const auto& [arguments, message] : cases) {
    EXPECT_EQ(poolchaos(arguments), 2) << join(arguments, " ");
    EXPECT_THAT(output, HasSubstr(message));
    EXPECT_FALSE(exists(folder / "poolchaos-out"));
  }
}

TEST_F(CommandLine, CheckTakesBothKindsOfFileAndWarns) {
  write_scenario(kOneRead, R"("timeouts": {"socket": "1s"})");
  write("mine.json", R"({"version": 1, "timeouts": {"statement": "5s", "socket": "1s"}})");
  EXPECT_EQ(poolchaos({"check", "s.json", "mine.json"}), 0);
  EXPECT_THAT(output,
              testing::StartsWith("s.json: ok\nmine.json:1: warning: the socket timeout (1 s) is not above"));
}

TEST_F(CommandLine, NamesStayTextInJunitAndInsideTheOutputFolder) {
  EXPECT_EQ(run(R"("name": "../<b>&", "workload": [{"name": "w", "steps": [{"query": "</failure>"}]}],
                   "checks": [{"kind": "succeeds"}, {"kind": "bounded", "within": "1h"}, {"kind": "succeeds", "from": "9s"}])",
                "", {"--junit", "ci/junit.xml"}),
            1);
  EXPECT_TRUE(exists(folder / "poolchaos-out/.._<b>&/p/result.json"));
  pugi::xml_document junit;
  ASSERT_TRUE(junit.load_file((folder / "ci/junit.xml").c_str()));
  const pugi::xml_node suite = junit.child("testsuites").child("testsuite");
  EXPECT_STREQ(suite.attribute("name").value(), "../<b>&.p");
  EXPECT_EQ(suite.attribute("tests").as_int(), 3);
  EXPECT_EQ(suite.attribute("failures").as_int(), 1);
  EXPECT_EQ(suite.attribute("errors").as_int(), 1);
  EXPECT_THAT(suite.child("testcase").child("failure").text().get(), HasSubstr("'</failure>'"));
  EXPECT_THAT(render_junit({{.scenario = "s", .pool = "p", .error = "bell\a"}}), HasSubstr("bell\uFFFD"));
}

TEST_F(CommandLine, RetriesGoOnUntilOneSucceeds) {
  ASSERT_EQ(
      run(R"("workload": [{"name": "w", "retry": {"attempts": 5, "backoff": "400ms"}, "steps": [{"transaction": ["write"]}]}],
                   "faults": [{"kind": "reset", "on": {"workload": "w", "before": "commit"}, "for": "600ms"}])"),
      0);
  Names operations;
  for (const Json& event : events("operation_start")) operations.push_back(event.at("op"));
  EXPECT_EQ(join(operations, " "),
            "acquire begin query commit rollback release acquire acquire begin query commit release");
  EXPECT_EQ(outcomes("w"), "o");
}

TEST_F(CommandLine, ItRunsWithNoCacheAtAll) {
  variables["POOLCHAOS_CACHE"] = "/dev/null/cache";
  EXPECT_EQ(run(kOneRead), 0);
}

}  // namespace
}  // namespace poolchaos
