#include "harness/job/engine.hpp"
#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::Gt;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::MatchesRegex;
using testing::Not;
using testing::SizeIs;

class ServerFaults : public OnEachEngine {};

TEST_P(ServerFaults, ACrashClosesAndRefusesAndKeepsWhatWasCommitted) {
  ASSERT_EQ(run_on_engine(R"("workload": [{"name": "w", "every": "500ms", "until": "9s", "steps": ["write"]},
                                          {"name": "open", "steps": [{"transaction": ["write", {"slow": "30s"}]}]}],
                             "faults": [{"kind": "crash", "at": "750ms", "for": "1s"}],
                             "checks": [{"kind": "writes_intact"}, {"kind": "recovers", "after": "crash", "within": "2s"}])"),
            0);
  EXPECT_THAT(outcomes("w") + outcomes("open"), MatchesRegex("ooee+o+e"));
  EXPECT_THAT(events("connection_closed", {{"how", "server_reset"}}), Not(IsEmpty()))
      << "a connect is refused";
  EXPECT_THAT(time_of("fault_healed"), Gt(1.76)) << "not before the server answers again";
}

TEST_P(ServerFaults, ARestartIsCleanAndHealsByItselfWhileReadOnlyOutlastsIt) {
  ASSERT_EQ(
      run_on_engine(
          R"("workload": [{"name": "warm", "steps": ["write"]}, {"name": "read", "at": "8s", "steps": ["read"]},
                                          {"name": "write", "at": "8500ms", "every": "1s", "until": "10s", "steps": ["write"]}],
                             "faults": [{"kind": "read_only", "at": "400ms", "for": "8600ms"}, {"kind": "restart", "at": "500ms"}])",
          R"("settings": {"validate_on_borrow": true})"),
      0);
  EXPECT_EQ(outcomes("read") + outcomes("write"), "oeo");
  EXPECT_THAT(read_file(run_folder() / "server-a.log"),
              testing::ContainsRegex("Shutdown complete|is shut down"));
  EXPECT_THAT(events("connection_opened"), SizeIs(2));
}

TEST_P(ServerFaults, ReadOnlyRefusesWritesOnOpenConnectionsUntilTheLastOneHeals) {
  ASSERT_EQ(run_on_engine(
                R"("workload": [{"name": "w", "every": "500ms", "until": "3s", "steps": ["read", "write"]}],
                             "faults": [{"kind": "read_only", "at": "500ms", "for": "1s"}, {"kind": "read_only", "at": "1s", "for": "1s"}],
                             "checks": [{"kind": "outcome", "from": "500ms", "until": "2s", "error": [1290, "25006"], "connection": "reused"},
                                        {"kind": "writes_intact", "max_in_doubt": 0}])"),
            0);
  EXPECT_EQ(outcomes("w"), "oeeeoo");
  EXPECT_THAT(events("connection_opened"), SizeIs(1));
}

TEST_P(ServerFaults, KillConnectionsEndsBusyAndIdleSessionsOnce) {
  ASSERT_EQ(run_on_engine(R"("workload": [{"name": "busy", "steps": [{"slow": "30s"}]},
                                          {"name": "w", "at": "500ms", "every": "1s", "until": "3s", "steps": ["read"]}],
                             "faults": [{"kind": "kill_connections", "at": "1s"}], "checks": [{"kind": "bounded", "within": "2s"}])"),
            0);
  EXPECT_EQ(outcomes("busy") + outcomes("w"), "eoeo");
}

TEST_P(ServerFaults, AServerLeftDownStillShowsItsRows) {
  EXPECT_EQ(
      run_on_engine(
          R"("duration": "1500ms", "workload": [{"name": "w", "steps": ["write"]}], "faults": [{"kind": "crash", "at": "1s"}],
                             "checks": [{"kind": "writes_intact"}, {"kind": "server_connections", "at_end": 0}])"),
      0);
}

TEST(MariaDbsData, HasNoOldRecordsAfterTheEndOfItsLog) {
  const std::string log = read_file(prepare_engine({.engine = "mariadb"}).data / "ib_logfile0");
  // A fresh log has a header of 12 KiB, and then a checkpoint or two.
  EXPECT_LT(log.find_last_not_of('\0'), 13U << 10);
}

INSTANTIATE_TEST_SUITE_P(On, ServerFaults, testing::Values("mariadb", "mysql", "postgresql"), kNamedByValue);

}  // namespace
}  // namespace poolchaos
