#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

class ReferenceDriver : public OnEachEngine {};

TEST_P(ReferenceDriver, Conforms) {
  write("driver.json", fmt::format(R"({{"version": 1, "connector": "{}"}})",
                                   GetParam() == "oracle_client" ? "mysql" : "mariadb"));
  EXPECT_EQ(
      poolchaos({"run", kSource / "scenarios/conformance", "--driver", "driver.json", "--engine", engine()}),
      0);
  EXPECT_THAT(output, testing::Not(testing::HasSubstr("skipped")));
}

INSTANTIATE_TEST_SUITE_P(On, ReferenceDriver, testing::Values("mariadb", "oracle_client", "postgresql"),
                         kNamedByValue);

}  // namespace
}  // namespace poolchaos
