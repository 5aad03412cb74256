#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Not;

Names affected_by(const std::string& file) {
  return split(
      run_to_end({{"/bin/sh", "-c", R"(echo "$1" | "$0")", kSource / "scripts/affected", file}}, 1min), '\n');
}

TEST(Changes, ChooseTheScenariosAndTestsThatTheyCanAffect) {
  const std::string mtu = "scenario scenarios/incidents/only-large-results-hang.json";
  const std::string druid = "scenario scenarios/libraries/druid-query-stalls-15-minutes.json";
  EXPECT_THAT(affected_by("harness/lab/faults/drop.cpp"), Contains(mtu));
  EXPECT_THAT(affected_by("harness/lab/faults/idle_kill.cpp"), AllOf(Contains(druid), Not(Contains(mtu))));
  EXPECT_THAT(affected_by("drivers/descriptors/druid.json"), AllOf(Contains(druid), Contains("tests Jdbc")));
  EXPECT_THAT(affected_by("drivers/descriptors/c3p0.json"), Not(Contains(druid)));
  EXPECT_THAT(affected_by("tests/lab/shape_test.cpp"), Contains(R"(tests [./]Shaping\.)"));
  EXPECT_EQ(affected_by("docs/faults.md"), Names{R"(tests ^unit\.)"});
  EXPECT_THAT(affected_by("something/new"), Contains("tests ."));
}

}  // namespace
}  // namespace poolchaos
