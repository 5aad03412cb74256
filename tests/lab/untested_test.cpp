// Runs that tested nothing, or less than they seem to.

#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Untested : public Workspace {
 protected:
  Json check() const { return result().at("checks").at(0); }
};

TEST_F(Untested, EveryScenarioForServicesIsJudgedOrSkippedOnAPool) {
  EXPECT_EQ(poolchaos({"run", "service", "http"}), 0);
  EXPECT_THAT(output, HasSubstr("skipped: it checks how a service starts"));
}

TEST_F(Untested, AFaultThatHitNothingIsSaidEverywhereAndBlamedNowhere) {
  const auto members = [](const char* must_hit) {
    return fmt::format(
        R"("workload": [{{"name": "w", "steps": [{{"slow": "700ms"}}]}}], "checks": [{{"kind": "bounded", "within": "400ms"}}],
        "faults": [{{"kind": "shape", "at": "300ms", "delay": "1s", "flows": "new", "must_hit": {}}}])",
        must_hit);
  };
  ASSERT_EQ(run(members("false"), "", {"--junit", "junit.xml"}), 1);
  EXPECT_EQ(result().at("faults").at(0).at("hit"), false);
  for (const std::string& text :
       {output, read_file(folder / "junit.xml"), read_file(folder / "poolchaos-out/report.html")})
    EXPECT_THAT(text, HasSubstr("had no effect, because no traffic met it"));
  EXPECT_THAT(to_text(check().at("findings")), testing::Not(HasSubstr("fault")));

  EXPECT_EQ(run(members("true")), 1) << "the call passed its limit all the same";
  EXPECT_THAT(result().at("not_judged").get<std::string>(), HasSubstr("must_hit"));
}

TEST_F(Untested, FaultsOffTheWireKnowWhetherTheyHit) {
  const std::string faults = R"("servers": {"a": {}, "b": {}}, "faults": [
      {"kind": "read_only", "at": "300ms", "for": "300ms", "server": "a"}, {"kind": "dns_flip", "at": "300ms", "to": ["b"]},
      {"kind": "kill_connections", "at": "800ms", "server": "a"}, {"kind": "crash", "at": "1200ms", "server": "b"}], )";
  const auto hits = [&](const std::string& workload, const std::string& pool) {
    run(faults + workload, pool);
    std::string letters;
    for (const Json& fault : Json(result().at("faults"))) letters += to_text(fault.at("hit")).front();
    return letters;
  };
  EXPECT_EQ(
      hits(R"("workload": [{"name": "w", "every": "100ms", "until": "1100ms", "steps": ["write"]}])", ""),
      "tttt");
  EXPECT_EQ(
      hits(R"("workload": [{"name": "w", "steps": ["read"]}])", R"("settings": {"idle_timeout": "10ms"})"),
      "ffff");
}

TEST_F(Untested, AReadDoesNotShowThatWritesRecover) {
  const std::string work =
      R"("workload": [{"name": "x", "steps": ["write"], "every": "100ms", "until": "900ms"}, {"name": "w", "steps": ["read"], "at": "950ms"}],
      "checks": [{"kind": "recovers", "after": "read_only", "within": "1s"}], )";
  EXPECT_EQ(run(work + R"("faults": [{"kind": "read_only", "at": "250ms"}])"), 3);
  EXPECT_THAT(check().at("message").get<std::string>(), HasSubstr("no later write succeeded"));
  EXPECT_TRUE(result().at("recovery_s").is_null());
  EXPECT_EQ(run(work + R"("faults": [{"kind": "read_only", "at": "250ms", "for": "650ms"}])"), 3);
  EXPECT_THAT(check().at("message").get<std::string>(), HasSubstr("no later write succeeded"));
  EXPECT_EQ(run(work + R"("faults": [{"kind": "read_only", "at": "250ms", "for": "300ms"}])"), 0);
}

TEST_F(Untested, ALeakedConnectionIsNotReused) {
  const std::string members =
      R"("workload": [{"name": "w", "steps": [{"slow": "1s"}]}], "checks": [{"kind": "outcome", "connection": "reused"}])";
  EXPECT_EQ(run(members, R"("timeouts": {"statement": "200ms"}, "min_idle": 3)"), 0);
  for (const char* size : {"1", "10"}) {
    EXPECT_EQ(run(members, R"("timeouts": {"statement": "200ms"}, "defects": ["leak_slot"], "max_size": )" +
                               std::string(size)),
              1);
    EXPECT_THAT(check().at("message").get<std::string>(), HasSubstr("never lent again"));
  }
}

/// Like a library that connects as it opens, and has no timeout for that.
const std::string kEagerDriver = R"sh(#!/bin/bash
echo '{"event":"hello","protocol":1,"name":"eager","engines":["mariadb"]}' >&4
read -r _ <&3; exec 5<>/dev/tcp/db.test/3306; read -rn1 _ <&5
while echo "{\"id\":$((++id)),\"ok\":true}" >&4; do read -r _ <&3 || exit; done)sh";

TEST_F(Untested, CallsWaitForAPoolThatAFaultKeepsFromOpening) {
  write("driver.sh", kEagerDriver, true);
  const std::string pool = R"("driver": "command", "command": ["./driver.sh"])";
  const std::string members =
      R"("duration": "3s", "workload": [{"name": "w", "steps": ["read"]}], "checks": [{"kind": "bounded", "within": "500ms"}], )";
  EXPECT_EQ(run(members + R"("faults": [{"kind": "stall", "at": "0s"}])", pool), 1);
  EXPECT_THAT(output, AllOf(HasSubstr("for the pool to open"), HasSubstr("acknowledged connection 1"),
                            HasSubstr("still opening")));
  EXPECT_EQ(run(members + R"("faults": [{"kind": "stall", "at": "0s", "for": "1s"}])", pool), 1);
  EXPECT_EQ(outcomes("w"), "o");
  EXPECT_NEAR(time_of("pool_opened"), 1, 0.3);
}

TEST_F(Untested, AnswersWithoutAValueAreNotPassedAsTheirCallersOwn) {
  write("driver.sh", kEagerDriver, true);
  EXPECT_EQ(run(R"("workload": [{"name": "w", "steps": ["read"]}], "checks": [{"kind": "own_answers"}])",
                R"("driver": "command", "command": ["./driver.sh"])"),
            3)
      << output;
  EXPECT_THAT(output, HasSubstr(R"(the driver gave no "value" for 1 answer)"));
}

TEST_F(Untested, ARunEndsClearlyBeforeItUsesUpTheUsersThreads) {
  write_scenario(
      R"("workload": [{"name": "w", "workers": 4000, "steps": ["read"]}], "faults": [{"kind": "drop", "at": "0s"}])");
  Command limited = command({"run", "s.json"});
  limited.arguments.insert(limited.arguments.begin(), {find_program("prlimit").value(), "--nproc=2000"});
  Running running(limited);
  EXPECT_EQ(running.wait(), "exited with status 3") << running.output;
  EXPECT_THAT(running.output, HasSubstr("limit of 2000 processes and threads (ulimit -u)"));
  EXPECT_EQ(result().at("workloads").at("w").at("errors"), 0);
}

TEST_F(Untested, ARunEndsAtTheLimitOfCallsUnderWay) {
  // Calls that wait for the pool to open need no threads.
  write("driver.sh", kEagerDriver, true);
  write_scenario(
      R"("workload": [{"name": "w", "workers": 5000, "every": "500ms", "steps": ["read"]}], "faults": [{"kind": "drop", "at": "0s"}])",
      R"("driver": "command", "command": ["./driver.sh"])");
  EXPECT_EQ(poolchaos({"run", "s.json"}), 3);
  EXPECT_THAT(output, HasSubstr("over 10000 calls were under way"));
  EXPECT_EQ(result().at("workloads").at("w").at("calls"), 10001);
}

}  // namespace
}  // namespace poolchaos
