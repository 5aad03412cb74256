#include <gmock/gmock.h>

#include "harness/judge/judge.hpp"
#include "tests/support/story.hpp"

namespace poolchaos {
namespace {

/// Whether a fault of that kind, due at 1 s and in force 50 ms later, hit a connection that the server
/// closed.
Json hit_by(const std::string& kind, double closed, bool opened = true) {
  Story story;
  story.event(0.9, "connection_attempt", {{"connection", 1}, {"server", "a"}});
  if (opened) story.event(0.9, "connection_opened", {{"connection", 1}});
  story.event(closed, "connection_closed",
              {{"connection", 1}, {"how", opened ? "server_closed" : "server_reset"}});
  story.event(1.05, "fault_installed", {{"fault", 0}}).end(2);
  return story
      .result(R"("checks": [{"kind": "succeeds"}], "faults": [{"at": "1s", "kind": ")" + kind + R"("}])")
      .at("faults")
      .at(0)
      .at("hit");
}

TEST(ServerFaults, HitNoConnectionThatHadClosedBeforeTheyWereDue) {
  for (const char* kind : {"crash", "restart", "kill_connections"}) {
    EXPECT_EQ(hit_by(kind, 1.01), true) << kind;
    EXPECT_EQ(hit_by(kind, 0.99), false) << kind;
  }
}

TEST(ServerFaults, ARefusedConnectionIsNoSessionToKill) {
  EXPECT_EQ(hit_by("kill_connections", 1.06, false), false);
  EXPECT_EQ(hit_by("crash", 1.06, false), true);
}

TEST(TimeoutOrder, WaitsForTheOwnTimeoutOfALaterStep) {
  const auto verdict = [](const std::string& last_step) {
    const Scenario scenario = scenario_from(R"({"version": 1,
        "checks": [{"kind": "timeout_order", "fired": ["statement"]}],
        "workload": [{"name": "w", "steps": ["read", )" +
                                            last_step + "]}]}");
    return name_of(judge_run(scenario, Story().hung(1).end(1.01).history).verdict);
  };
  EXPECT_EQ(verdict(R"({"slow": "1m", "timeout": "2s"})"), "unknown");
  EXPECT_EQ(verdict(R"({"slow": "1m"})"), "fail");
}

}  // namespace
}  // namespace poolchaos
