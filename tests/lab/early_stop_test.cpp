#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::HasSubstr;

class EarlyStops : public Workspace {
 protected:
  /// A read hangs from 1 s on, for 15 minutes.
  static std::string hang(const std::string& checks, const std::string& clock = "warp") {
    return fmt::format(R"("clock": "{}", "duration": "30m", "checks": {},
      "workload": [{{"name": "w", "at": "500ms", "steps": ["read", {{"wait": "1s"}}, "read"]}}],
      "faults": [{{"kind": "drop", "at": "1s"}}])",
                       clock, checks);
  }

  /// Calls come every second after a fault that ends at 20 s.
  int recover(const std::string& fault, const Names& options = {}) {
    return run(fmt::format(R"("clock": "warp", "duration": "10m", "faults": [{}],
      "workload": [{{"name": "first", "steps": ["write"]}},
                   {{"name": "w", "at": "20100ms", "every": "1s", "until": "220s", "until_recovered": true, "steps": ["write"]}}],
      "checks": [{{"kind": "recovers", "after": "f", "within": "1m"}}])",
                           fault),
               "", options);
  }

  const std::string bounded_ = R"([{"kind": "bounded", "within": "1m"}])";
  const std::string crash_ = R"({"name": "f", "kind": "crash", "at": "10s", "for": "10s"})";
};

TEST_F(EarlyStops, ComeWhenTheVerdictIsCertainUnlessTheRestIsCheap) {
  EXPECT_EQ(run(hang(bounded_), "", {"--follow", "never"}), 1);
  EXPECT_THAT(output, testing::ContainsRegex("was still hung after 75[.0-9]* s, when the run was stopped"));
  EXPECT_EQ(result().at("stopped"), true);
  EXPECT_EQ(result().at("not_judged"), nullptr);
  EXPECT_EQ(run(hang(bounded_)), 1);
  EXPECT_GT(slowest("w").at("duration_s"), 900);
  EXPECT_FALSE(result().contains("stopped"));
}

TEST_F(EarlyStops, ComeOnTheRealClockByDefault) {
  EXPECT_EQ(run(hang(R"([{"kind": "bounded", "within": "2s"}])", "real")), 1);
  EXPECT_NEAR(result().at("elapsed_s"), 3.5, 0.5);
}

TEST_F(EarlyStops, ComeOnTheWarpClockWhereTheHangIsCostly) {
  const std::string busy = R"("servers": {"a": {}}, "clock": "warp", "duration": "300d",
    "workload": [{"name": "w", "steps": [{"slow": "299d"}]}], "checks": )";
  EXPECT_EQ(run(busy + bounded_), 1);
  EXPECT_THAT(output, HasSubstr("when the run was stopped"));
  EXPECT_GT(result().at("elapsed_s"), 900);
}

TEST_F(EarlyStops, WaitForACheckThatNeedsTheEndOfACall) {
  EXPECT_EQ(run(hang(R"([{"kind": "bounded", "within": "1m"}, {"kind": "outcome", "is": "error"}])"), "",
                {"--follow", "never"}),
            1);
  EXPECT_EQ(result().at("checks").at(1).at("verdict"), "pass");
}

TEST_F(EarlyStops, WaitForAKnownFailuresCeiling) {
  const std::string known = R"(, "expect_fail": {"p": [{"check": "bounded", "at_most": "CEILING"}]})";
  EXPECT_EQ(run(hang(bounded_) + replaced(known, "CEILING", "20m"), "", {"--follow", "never"}), 0);
  EXPECT_EQ(run(hang(bounded_) + replaced(known, "CEILING", "5m"), "", {"--follow", "never"}), 1);
  EXPECT_THAT(output, HasSubstr("beyond its known ceiling"));
}

TEST_F(EarlyStops, NeverLeaveAVerdictUnknown) {
  // Only the hung call's late success shows that recovery was too slow.
  EXPECT_EQ(run(R"("clock": "warp", "duration": "30m",
    "workload": [{"name": "first", "steps": ["read"]}, {"name": "w", "at": "2s", "steps": ["read"]}],
    "faults": [{"kind": "drop", "at": "1s", "flows": "existing"}],
    "checks": [{"kind": "recovers", "after": "drop", "within": "1m"}])",
                R"("settings": {"validate_on_borrow": true})", {"--follow", "never"}),
            1);
  EXPECT_THAT(output, HasSubstr("calls succeeded again after 15 min"));
}

TEST_F(EarlyStops, ShowWhatARetryDoesWithAHungWrite) {
  const std::string lost_reply = R"("duration": "30m",
    "workload": [{"name": "w", "retry": {"attempts": 2}, "steps": [{"transaction": ["write"]}]}],
    "faults": [{"kind": "drop", "on": {"workload": "w", "before": "commit"}, "flows": "existing", "direction": "to_client"}],
    "checks": [{"kind": "bounded", "within": "2s"}, {"kind": "writes_intact"}])";
  for (const char* clock : {"warp", "real"}) {
    EXPECT_EQ(run(lost_reply, "", {"--follow", "never", "--clock", clock}), 1);
    EXPECT_THAT(output, HasSubstr("it is there 2 times"));
  }
  EXPECT_LT(result().at("elapsed_s"), 60);
  EXPECT_THAT(output, HasSubstr("the kernel was told to give up"));
}

TEST_F(EarlyStops, LeaveOutCallsOnceTheySucceed) {
  EXPECT_EQ(recover(crash_), 0);
  EXPECT_LT(outcomes("w").size(), 25);
  EXPECT_NEAR(result().at("elapsed_s"), 83, 3) << "three calls come after the deadline";
  EXPECT_EQ(recover(crash_, {"--follow", "always"}), 0);
  EXPECT_EQ(outcomes("w").size(), 200);
}

TEST_F(EarlyStops, StillSeeARelapse) {
  EXPECT_EQ(recover(crash_ + R"(, {"kind": "read_only", "at": "1m"})"), 1);
  EXPECT_THAT(outcomes("w"), testing::EndsWith(std::string(140, 'e')));
}

TEST_F(EarlyStops, SkipWaitingOnlyOnTheRealClock) {
  const std::string outage =
      R"("clock": "warp", "duration": "1h", "on_real_clock": {"skip": {"from": "2s", "to": "20m"}},
    "workload": [{"name": "w", "every": "1m", "until": "1s", "steps": ["read"]}, {"name": "after", "at": "1201s", "steps": ["read"]}],
    "faults": [{"kind": "read_only", "at": "1s", "for": "1199s", "must_hit": false}])";
  EXPECT_EQ(run(outage), 0);
  EXPECT_NEAR(time_of("fault_healed"), 1200, 0.1);
  EXPECT_EQ(run(outage, "", {"--clock", "real"}), 0);
  EXPECT_NEAR(time_of("fault_healed"), 2, 0.2);
  EXPECT_THAT(output, HasSubstr(R"(so fault "read_only" lasted 1 s)"));
  EXPECT_EQ(run(replaced(outage, "1201s", "10m"), "", {"--clock", "real"}), 2);
  EXPECT_THAT(output, HasSubstr(R"(on_real_clock.skip: "after" begins in that stretch)"));
}

TEST_F(EarlyStops, KeepEachStepOfABatch) {
  const std::string fifth_is_refused = R"json("clock": "warp", "checks": [{"kind": "writes_intact"}],
    "workload": [{"name": "w", "every": "1s", "until": "8s", "steps": ["write"]}],
    "servers": {"a": {"setup": "ALTER TABLE poolchaos_writes ADD CHECK (tag <> '5.1')"}})json";
  for (const char* driver : {"reference", "hikaricp"}) {
    EXPECT_EQ(run(fifth_is_refused, fmt::format(R"("driver": "{}")", driver)), 0);
    EXPECT_EQ(outcomes("w"), "ooooeooo");
    EXPECT_THAT(events("operation_end"), testing::SizeIs(24));
  }
}

}  // namespace
}  // namespace poolchaos
