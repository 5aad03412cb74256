#include <gmock/gmock.h>

#include "harness/scenario/scenario.hpp"
#include "tests/support/story.hpp"

namespace poolchaos {
namespace {

using enum Verdict;
using testing::HasSubstr;

Story& sampled(Story& story, double t, int on_a, bool b_too = true) {
  story.event(t, "server_sample",
              {{"server", "a"}, {"asked_s", t}, {"sessions", on_a}, {"busy", Json::array()}});
  if (b_too)
    story.event(t, "server_sample",
                {{"server", "b"}, {"asked_s", t}, {"sessions", 0}, {"busy", Json::array()}});
  return story;
}

TEST(ServerConnections, GoesByTheServersPeakAndLastCount) {
  const auto verdict = [](const char* keys, bool b_answers = true) {
    Story story;
    sampled(sampled(story, 1, 5).event(2, "workload_end"), 2.1, 3, b_answers);
    return story.judge(std::string(R"({"kind": "server_connections", )") + keys + "}").verdict;
  };
  EXPECT_EQ(verdict(R"("max": 5, "at_end": 3)"), pass);
  EXPECT_EQ(verdict(R"("max": 4)"), fail);
  EXPECT_EQ(verdict(R"("at_end": 2)"), fail);
  EXPECT_EQ(verdict(R"("max": 0, "server": "b")"), pass);
  EXPECT_EQ(verdict(R"("max": 5)", false), unknown);
  EXPECT_EQ(verdict(R"("max": 4)", false), fail);
}

TEST(Capacity, ExcusesOnlyWhatHealthyCallsHeld) {
  const auto verdict = [](int borrowed, int in_use) {
    return Story()
        .event(2, "capacity_probe",
               {{"asked_s", 1}, {"wanted", 3}, {"borrowed", borrowed}, {"in_use", in_use}})
        .judge(R"({"kind": "capacity"})")
        .verdict;
  };
  EXPECT_EQ(verdict(3, 0), pass);
  EXPECT_EQ(verdict(2, 0), fail);
  EXPECT_EQ(verdict(1, 1), fail);
  EXPECT_EQ(verdict(2, 1), unknown);
  EXPECT_EQ(Story().judge(R"({"kind": "capacity"})").verdict, unknown);
}

Finding judge_writes(Story story, int rows, const std::string& keys = "") {
  story.event(9, "server_writes", {{"server", "a"}, {"tags", Json::array({{"1.1", std::min(rows, 1)}})}});
  story.event(9, "server_writes", {{"server", "b"}, {"tags", Json::array({{"1.1", std::max(rows - 1, 0)}})}});
  return story.judge(R"({"kind": "writes_intact")" + keys + "}");
}

Story writing(bool in_transaction) {
  return Story().call(0).op(0, "query",
                            {{"step", "write"}, {"tag", "1.1"}, {"in_transaction", in_transaction}});
}

TEST(WritesIntact, HoldsTheServersToWhatTheCallerWasTold) {
  const auto verdicts = [](const Story& story) {
    return std::vector{judge_writes(story, 0).verdict, judge_writes(story, 1).verdict,
                       judge_writes(story, 2).verdict};
  };
  const std::vector once{fail, pass, fail};
  const std::vector never{pass, fail, fail};
  const std::vector either{pass, pass, fail};
  EXPECT_EQ(verdicts(writing(false).reply(1)), once);
  EXPECT_EQ(verdicts(writing(true).reply(1).op(1, "commit").reply(1)), once);
  EXPECT_EQ(verdicts(writing(true).reply(1).op(1, "rollback").reply(1)), never);
  EXPECT_EQ(verdicts(writing(true)), never);
  EXPECT_EQ(verdicts(writing(false).fails(1, nullptr, 1290)), never);
  EXPECT_EQ(verdicts(writing(false)), either);
  EXPECT_EQ(verdicts(writing(false).fails(1)), either);
  EXPECT_EQ(verdicts(writing(true).reply(1).op(1, "commit").fails(2, "socket")), either);
  EXPECT_EQ(verdicts(writing(false).fails(1).op(2, "query", {{"tag", "1.1"}}).reply(2)), once);
}

TEST(WritesIntact, ListsWritesInDoubtAndNeedsEveryServersRows) {
  const Story lost = writing(false).fails(1);
  EXPECT_EQ(judge_writes(lost, 1).details.at("in_doubt").at(0).at("rows"), 1);
  EXPECT_EQ(judge_writes(lost, 1, R"(, "max_in_doubt": 0)").verdict, fail);
  EXPECT_EQ(judge_writes(lost, 1, R"(, "max_in_doubt": 1)").verdict, pass);
  EXPECT_EQ(lost.judge(R"({"kind": "writes_intact"})").verdict, unknown);
  EXPECT_EQ(judge_writes(Story().ok(0, 1), 0).verdict, unknown);
}

TEST(CleanShutdown, NeedsGoodCallsAnExitAndNoSessions) {
  const auto judge = [](const Story& story) {
    return story
        .judge(R"({"kind": "clean_shutdown", "within": "2s"})",
               R"("faults": [{"kind": "shutdown", "at": "1s"}])")
        .verdict;
  };
  const Story stopping = Story().error(0, 0.5).hung(0.9).event(1, "fault_installed", {{"fault", 0}});
  const auto exits = [](Story story, double t, int sessions, double sampled_at, bool succeeded = true) {
    story.event(t, "driver_exited", {{"succeeded", succeeded}, {"how", "exited"}});
    return sampled(story, sampled_at, sessions);
  };
  const Story drained = Story(stopping).reply(1.5).done(1.5);
  EXPECT_EQ(judge(exits(drained, 2, 0, 2.1)), pass);
  EXPECT_EQ(judge(exits(Story(stopping).fails(1.5).done(1.5), 2, 0, 2.1)), fail);
  EXPECT_EQ(judge(exits(stopping, 2, 0, 2.1)), fail);
  EXPECT_EQ(judge(exits(drained, 4, 0, 4.1)), fail);
  EXPECT_EQ(judge(exits(drained, 2, 1, 3)), fail);
  EXPECT_EQ(judge(exits(drained, 2, 0, 2.1, false)), fail);
  EXPECT_EQ(judge(Story(drained).end(4)), fail);
  EXPECT_EQ(judge(Story(drained).end(2)), unknown);
  EXPECT_EQ(judge(exits(drained, 2, 1, 2.1)), unknown);
}

TEST(Memory, CountsThePeakAboveTheBaseline) {
  Story story;
  for (const auto& [t, megabytes] : {std::pair{0, 10}, {1, 30}, {2, 35}, {3, 20}})
    story.event(t, "memory", {{"bytes", megabytes * 1'000'000}});
  EXPECT_EQ(story.judge(R"({"kind": "memory", "max_growth": "20MB"})").verdict, fail);
  EXPECT_EQ(story.judge(R"({"kind": "memory", "max_growth": "5MB", "from": "1s"})").verdict, pass);
  EXPECT_EQ(story.judge(R"({"kind": "memory", "max_growth": "5MB", "from": "3s"})").verdict, unknown);
}

TEST(Advice, WarnsOfIdleLifetimesAboveTheFirewallsLimit) {
  const auto warnings = [](const std::string& pool) {
    const Scenario scenario = scenario_from(
        R"({"version": 1, "checks": [{"kind": "succeeds"}], "faults": [{"kind": "idle_kill", "at": "0s", "after": "350s"}],
                                                "pools": {"p": {"timeouts": {"socket": "1m"}, )" +
        pool + "}}}");
    return join(advise(scenario.pools.front(), &scenario));
  };
  EXPECT_THAT(warnings(R"("settings": {"idle_timeout": "10m"})"),
              HasSubstr("silent for 10 min, and the firewall forgets it after 5 min 50 s"));
  EXPECT_THAT(warnings(R"("min_idle": 1, "settings": {"idle_timeout": "1m"})"), HasSubstr("silent for 2 h"));
  for (const char* cure : {R"("idle_timeout": "5m")", R"("keepalive": "5m")", R"("max_lifetime": "5m")",
                           R"("tcp_keepalive": {"idle": "5m"})"}) {
    EXPECT_EQ(warnings(std::string(R"("settings": {)") + cure + "}"), "") << cure;
  }
}

}  // namespace
}  // namespace poolchaos
