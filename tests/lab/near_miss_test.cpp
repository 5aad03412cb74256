// Runs in which the easy verdict would be the wrong one.

#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::HasSubstr;

class NearMisses : public Workspace {
 protected:
  std::string verdict(const std::string& members, const std::string& pool = "") {
    run(members, pool);
    return result().at("verdict");
  }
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
  EXPECT_NE(
      verdict(R"("duration": "1s", "workload": [{"name": "w", "workers": 10, "steps": [{"wait": "40ms"}]}],
                       "checks": [{"kind": "server_connections", "max": 2}])",
              R"("settings": {"idle_timeout": "1ms"})"),
      "pass");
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
  EXPECT_EQ(
      verdict(
          R"("duration": "1500ms", "workload": [{"name": "hog", "steps": [{"wait": "5s"}]}, {"name": "w", "at": "200ms", "steps": [{"slow": "5s"}]}],
                       "checks": [{"kind": "timeout_order", "workload": "w", "fired": ["statement"]}])",
          R"("max_size": 1, "timeouts": {"statement": "300ms"})"),
      "unknown");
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
      verdict(
          R"("workload": [{"name": "w", "workers": 2, "steps": [{"transaction": [{"lock": "k"}, {"wait": "1s"}]}]}],
                       "faults": [{"kind": "read_only", "at": "500ms"}])"),
      "unknown");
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
