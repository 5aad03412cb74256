#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::Ge;
using testing::Gt;
using testing::Le;
using testing::Lt;

/// The guest's kernel always has netem, and the delay line can be had on any.
class Shaping : public Workspace, public testing::WithParamInterface<std::string> {
 protected:
  void run_shaped(const std::string& members) {
    if (GetParam() != "netem") variables["POOLCHAOS_SHAPER"] = "delay-line";
    ASSERT_EQ(run(members, "", {"--clock", GetParam() == "netem" ? "warp" : "real"}), 0);
    EXPECT_EQ(result().at("shaper"), GetParam());
  }

  double took(const std::string& workload) const { return slowest(workload).at("duration_s"); }
};

TEST_P(Shaping, DelaysAddUpWhereTheyOverlapAndHealIndependently) {
  run_shaped(
      R"("workload": [{"name": "before", "steps": ["read"]}, {"name": "first", "at": "600ms", "steps": ["read"]},
                             {"name": "both", "at": "1600ms", "steps": ["read"]}, {"name": "second", "at": "3100ms", "steps": ["read"]},
                             {"name": "healed", "at": "4100ms", "steps": ["read"]}],
                "faults": [{"kind": "shape", "at": "500ms", "for": "2500ms", "delay": "200ms"},
                           {"kind": "shape", "at": "1500ms", "for": "2500ms", "delay": "600ms", "direction": "to_client"}])");
  EXPECT_THAT(took("first"), AllOf(Ge(0.4), Lt(0.6)));
  EXPECT_THAT(took("both"), AllOf(Ge(1.0), Lt(1.2)));
  EXPECT_THAT(took("second"), AllOf(Ge(0.6), Lt(0.8)));
  EXPECT_LT(took("healed"), 0.2);
  EXPECT_GE(result().at("faults")[1].at("packets"), 2);
}

TEST_P(Shaping, ARateSpreadsALargeResultOutAndSparesOtherFlows) {
  run_shaped(
      R"json("workload": [{"name": "old", "steps": [{"wait": "600ms"}, {"query": "SELECT REPEAT('x', 200000)"}]},
                                 {"name": "new", "at": "800ms", "steps": ["read"]}],
                    "faults": [{"kind": "shape", "at": "500ms", "rate": "100kB/s", "flows": "existing"}])json");
  EXPECT_THAT(took("old"), AllOf(Ge(2.6), Lt(3.6)));
  EXPECT_LT(took("new"), 0.3);
}

TEST_P(Shaping, JitterVariesTheDelayWithinItsBounds) {
  run_shaped(
      R"("workload": [{"name": "warm", "steps": ["read"]}, {"name": "w", "at": "600ms", "every": "200ms", "until": "5s", "steps": ["read"]}],
                "faults": [{"kind": "shape", "at": "500ms", "delay": "80ms", "jitter": "60ms", "direction": "to_server"}])");
  std::vector<double> times;
  for (const Json& start : events("call_start", {{"workload", "w"}})) {
    times.push_back(time_of("call_end", {{"call", start.at("call")}}) - start.at("t").get<double>());
  }
  const auto [least, most] = std::ranges::minmax(times);
  EXPECT_THAT(least, AllOf(Ge(0.02), Lt(0.08)));
  EXPECT_GT(most, 0.08);
}

TEST_P(Shaping, LossCostsAboutThatShareOfPacketsSilently) {
  run_shaped(
      R"json("workload": [{"name": "w", "steps": [{"wait": "600ms"}, {"query": "SELECT REPEAT('x', 1500000)"}]}],
                    "faults": [{"kind": "shape", "at": "500ms", "loss": "5%", "rate": "2MB/s", "direction": "to_client"}])json");
  EXPECT_EQ(outcomes("w"), "o");
  // Of about 1,040 packets; the bounds are five standard deviations away.
  EXPECT_THAT(events("retransmission", {{"from", "server"}}).size(), AllOf(Gt(17U), Le(95U)));
  EXPECT_EQ(packets("tcp.flags.reset == 1 || icmp"), 0U);
}

INSTANTIATE_TEST_SUITE_P(With, Shaping, testing::Values("netem", "delay-line"),
                         [](const auto& each) { return each.param == "netem" ? "Netem" : "DelayLine"; });

}  // namespace
}  // namespace poolchaos
