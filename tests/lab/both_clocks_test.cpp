#include "harness/history/history.hpp"
#include "harness/host/plan.hpp"
#include "harness/judge/checks/check.hpp"
#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

class BothClocks : public Workspace, public testing::WithParamInterface<Path> {};

TEST_P(BothClocks, GiveTheSameVerdictsAndTimeouts) {
  for (const char* clock : {"real", "warp"}) {
    ASSERT_EQ(poolchaos({"run", GetParam(), "--clock", clock, "--out", clock}), 0) << clock;
  }
  size_t compared = 0;
  for (const auto& run : std::filesystem::directory_iterator(folder / "real" / GetParam().stem())) {
    const History real = load_history(run.path() / "history.jsonl");
    const History warp =
        load_history(folder / "warp" / GetParam().stem() / run.path().filename() / "history.jsonl");
    ASSERT_EQ(real.calls.size(), warp.calls.size());
    for (int i = 1; i <= std::ssize(real.calls); ++i, ++compared) {
      ASSERT_EQ(real.calls.with_id(i).fired_layers(), warp.calls.with_id(i).fired_layers())
          << run << " call " << i;
      for (size_t j = 0; j < real.calls.with_id(i).fired.size(); ++j) {
        const Firing& there = real.calls.with_id(i).fired[j];
        const Firing& here = warp.calls.with_id(i).fired[j];
        if (!there.since) continue;  // The kernel's own timers differ from one kernel to the next.
        const Duration length = there.at - *there.since;
        EXPECT_NEAR(to_seconds(here.at - here.since.value()), to_seconds(length),
                    to_seconds(default_tolerance(length) + real.stalled(*there.since, there.at)));
      }
    }
  }
  EXPECT_GE(compared, 2U);
}

INSTANTIATE_TEST_SUITE_P(Basics, BothClocks, testing::ValuesIn(list_files({kSource / "scenarios/basics"})),
                         [](const auto& each) {
                           std::string name = each.param.stem();
                           std::replace(name.begin(), name.end(), '-', '_');
                           return name;
                         });

}  // namespace
}  // namespace poolchaos
