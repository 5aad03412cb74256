// Runs in which the easy verdict would be the wrong one.

#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::HasSubstr;

class NearMisses : public Workspace {
 protected:
  std::string verdict(const std::string& members, const std::string& pool = "") {
    run(members, pool);
    EXPECT_EQ(result().at("not_judged"), nullptr) << "a lab that is broken gives no verdict either";
    return result().at("verdict");
  }

  std::string message() const { return result().at("checks").at(0).at("message"); }
};

TEST_F(NearMisses, AStatementThatArrivesAfterItsCallerGaveUpIsNotCancelled) {
  EXPECT_EQ(
      verdict(
          R"("workload": [{"name": "w", "steps": [{"slow": "9s"}]}], "checks": [{"kind": "cancelled", "within": "2s"}],
                       "faults": [{"kind": "freeze", "on": {"workload": "w", "before": "query"}, "for": "1s"}])",
          R"("timeouts": {"socket": "300ms"})"),
      "fail");
}

TEST_F(NearMisses, AnAbandonedTransactionIsNeitherCancelledNorReused) {
  const std::string abandons =
      R"("workload": [{"name": "w", "steps": [{"transaction": [{"lock": "k"}, "abandon"]}]}], )";
  EXPECT_EQ(verdict(abandons + R"("checks": [{"kind": "cancelled", "within": "500ms"}])"), "fail");
  EXPECT_EQ(verdict(abandons + R"("checks": [{"kind": "outcome", "connection": "reused"}])"), "fail");
}

TEST_F(NearMisses, ABriefPeakOfConnectionsDoesNotPass) {
  const auto peak_of = [&](const std::string& steps) {
    return verdict(R"("duration": "1s", "checks": [{"kind": "server_connections", "max": 1}],
                      "workload": [{"name": "w", "workers": 2, "steps": [)" +
                       steps + "]}]",
                   R"("settings": {"max_lifetime": "10ms"})");
  };
  EXPECT_EQ(peak_of(R"({"slow": "60ms"})"), "fail");
  EXPECT_THAT(message(), HasSubstr("server a had 2 connections"));
  // With no answer to show the sessions, only a count that happens to fall in the peak can.
  EXPECT_NE(peak_of(R"({"wait": "40ms"})"), "pass");
  EXPECT_THAT(message(),
              testing::ContainsRegex("2 connections were open to server a at once|had 2 connections"));
}

TEST_F(NearMisses, StepsThatACheckIsNotAboutDoNotFailIt) {
  EXPECT_EQ(
      verdict(
          R"("workload": [{"name": "w", "steps": ["read"]}, {"name": "x", "steps": [{"slow": "1s", "timeout": "100ms"}]},
                                    {"name": "y", "steps": ["read", {"query": "SELEC 1"}]}],
                       "checks": [{"kind": "served_by", "server": "a"}])"),
      "pass");
  EXPECT_EQ(outcomes("x") + outcomes("y"), "ee");
  EXPECT_EQ(
      verdict(
          R"("workload": [{"name": "w", "steps": ["read"], "at": "300ms"}, {"name": "bad", "steps": [{"query": "SELECT nope"}], "at": "600ms"},
                                    {"name": "s", "steps": [{"slow": "800ms"}], "at": "700ms"}],
                       "faults": [{"kind": "drop", "at": "100ms", "for": "100ms", "must_hit": false}], "checks": [{"kind": "recovers", "after": "drop", "within": "1s"}])"),
      "pass");
  EXPECT_EQ(outcomes("bad"), "e");
}

TEST_F(NearMisses, ACallThatAShutdownCameBeforeNeverStarts) {
  EXPECT_EQ(
      verdict(
          R"("workload": [{"name": "w", "every": "100ms", "until": "1s", "steps": ["read"]}], "checks": [{"kind": "clean_shutdown", "within": "1s"}],
                       "faults": [{"kind": "shutdown", "on": {"workload": "w", "before": "acquire", "nth": 2}}])"),
      "pass");
  EXPECT_EQ(outcomes("w"), "o");
}

TEST_F(NearMisses, ACallersOwnCommitIsNoLostOrPhantomWrite) {
  EXPECT_EQ(
      verdict(
          R"("workload": [{"name": "w", "steps": [{"transaction": ["write", {"query": "COMMIT"}, {"query": "SELEC 1"}]}]}],
                       "checks": [{"kind": "writes_intact"}])"),
      "unknown");
  EXPECT_THAT(message(), HasSubstr("its own SQL"));
}

TEST_F(NearMisses, SteadyWorkThatRunsIntoTheEndPassesUnlessAFaultHoldsItUp) {
  const std::string members =
      R"("duration": "1500ms", "workload": [{"name": "w", "steps": [{"transaction": ["write", {"slow": "400ms"}]}], "every": "200ms"}],
      "checks": [{"kind": "succeeds"}, {"kind": "bounded", "within": "2s"}, {"kind": "served_by", "server": "a"}, {"kind": "timeout_order", "fired": []},
                 {"kind": "outcome", "is": "ok"}, {"kind": "writes_intact", "max_in_doubt": 0}])";
  EXPECT_EQ(verdict(members), "pass");
  EXPECT_THAT(outcomes("w"), testing::MatchesRegex("o+h+"));
  EXPECT_THAT(message(), HasSubstr("the end of the run cut off"));
  EXPECT_EQ(verdict(members + R"(, "faults": [{"kind": "drop", "at": "900ms"}])"), "fail");
  EXPECT_THAT(message(), HasSubstr("still hung"));
}

TEST_F(NearMisses, AnAnsweredReadDoesNotExcuseAnUnansweredWrite) {
  EXPECT_EQ(
      verdict(
          R"("workload": [{"name": "w", "steps": ["read", "write"]}], "checks": [{"kind": "served_by", "server": "a"}],
                       "faults": [{"kind": "drop", "on": {"workload": "w", "before": "query", "nth": 2}}])",
          R"("timeouts": {"socket": "300ms"})"),
      "fail");
}

TEST_F(NearMisses, HealthyCallsThatTheEndCutsShortFailNothing) {
  EXPECT_EQ(
      verdict(
          R"("duration": "1s", "workload": [{"name": "w", "workers": 2, "steps": [{"transaction": [{"lock": "k"}, {"wait": "5s"}]}]}],
                       "checks": [{"kind": "capacity", "within": "300ms"}])",
          R"("max_size": 2)"),
      "unknown");
  EXPECT_THAT(message(), HasSubstr("calls that the end of the run cut short held 2"));
  EXPECT_EQ(
      verdict(
          R"("duration": "1500ms", "workload": [{"name": "hog", "steps": [{"wait": "5s"}]}, {"name": "w", "at": "200ms", "steps": [{"slow": "5s"}]}],
                       "checks": [{"kind": "timeout_order", "workload": "w", "fired": ["statement"]}])",
          R"("max_size": 1, "timeouts": {"statement": "300ms"})"),
      "unknown");
  EXPECT_THAT(message(), HasSubstr("so more might have fired"));
}

TEST_F(NearMisses, APoolMayConnectLongBeforeItIsOpen) {
  write("driver.sh", R"(#!/bin/bash
echo '{"event":"hello","protocol":1,"name":"toy","engines":["mariadb"]}' >&4
read -r _ <&3; exec 5<>/dev/tcp/db.test/3306; sleep 0.5; echo '{"id":1,"ok":true}' >&4; read -r _ <&3)",
        true);
  EXPECT_EQ(verdict(R"("duration": "500ms", "checks": [{"kind": "server_connections", "max": 0}])",
                    R"("driver": "command", "command": ["./driver.sh"])"),
            "fail");
}

TEST_F(NearMisses, AnExpiredTransactionIsNotInDoubt) {
  EXPECT_EQ(verdict(R"("workload": [{"name": "w", "steps": [{"transaction": ["write", {"wait": "1s"}]}]}],
                       "checks": [{"kind": "writes_intact", "max_in_doubt": 0}])",
                    R"("timeouts": {"transaction": "400ms"})"),
            "pass");
}

TEST_F(NearMisses, ReadOnlyBehindALockWaitSaysWhyItFailed) {
  EXPECT_EQ(
      run(
          R"("workload": [{"name": "w", "workers": 2, "steps": [{"transaction": [{"lock": "k"}, {"wait": "1s"}]}]}],
                       "faults": [{"kind": "read_only", "at": "500ms"}])"),
      3);
  EXPECT_THAT(output, HasSubstr("cannot turn read-only while"));
}

TEST_F(NearMisses, ARunThatBrokeOffIsNoImprovementOnAFailure) {
  const std::string fails =
      R"("workload": [{"name": "w", "steps": [{"query": "SELEC 1"}]}], "checks": [{"kind": "succeeds"}])";
  ASSERT_EQ(run(fails, "", {"--out", "base"}), 1);
  ASSERT_EQ(run(fails, R"("driver": "command", "command": ["false"])", {"--out", "new"}), 2);
  EXPECT_EQ(poolchaos({"compare", "new", "--baseline", "base"}), 1);
  EXPECT_THAT(output, HasSubstr("a run could not be judged"));
}

}  // namespace
}  // namespace poolchaos
