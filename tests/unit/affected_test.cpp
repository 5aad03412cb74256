#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Not;

Names affected_by(const std::string& file) {
  return split(
      run_to_end({{"/bin/sh", "-c", R"(echo "$1" | "$0")", kSource / "scripts/ci/affected", file}}, 1min),
      '\n');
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

class TestNumbers : public Workspace {};

TEST_F(TestNumbers, ComeFromExpressionsWithMoreGroupsThanCtestTakes) {
  write("CTestTestfile.cmake", "add_test(a.one true)\nadd_test(a.two true)\nadd_test(b.one true)\n");
  const std::string groups = "(c)|(d)(d)|(f)|(g)|(h)|(i)|(j)|(k)|(l)|(m)|";
  const auto numbers = [&](const std::string& chosen, const std::string& left_out) {
    return run_to_end({{kSource / "scripts/ci/test-numbers", folder, chosen, left_out}}, 1min);
  };
  EXPECT_EQ(numbers(groups + R"(\.one$)", ""), "0,0,0,1,3\n");
  EXPECT_EQ(numbers(".", groups + "^b"), "0,0,0,1,2\n");
  EXPECT_THROW(numbers("nothing", ""), Error);
}

}  // namespace
}  // namespace poolchaos
