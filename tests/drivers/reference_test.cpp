#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

class ReferenceDriver : public OnEachEngine {};
class ReferenceClient : public Workspace {};

TEST_P(ReferenceDriver, Conforms) {
  write("driver.json",
        GetParam() == "oracle_client" ? R"({"version": 1, "connector": "mysql"})" : R"({"version": 1})");
  EXPECT_EQ(
      poolchaos({"run", kSource / "scenarios/conformance", "--driver", "driver.json", "--engine", engine()}),
      0);
  EXPECT_THAT(output, testing::Not(testing::HasSubstr("skipped")));
}

TEST_F(ReferenceClient, IsTheLibraryThatTheBuildFoundAndIsRecorded) {
  const bool is_oracles = std::string_view(POOLCHAOS_MYSQL_CLIENT) == "mysql";
  const std::string read = R"("workload": [{"name": "w", "steps": ["read"]}])";
  ASSERT_EQ(run(read), 0);
  EXPECT_TRUE(
      result().at("driver").at("versions").contains(is_oracles ? "libmysqlclient" : "mariadb-connector-c"));
  EXPECT_EQ(run(read, R"("connector": "mariadb")"), is_oracles ? 2 : 0) << "no library stands in for another";
}

INSTANTIATE_TEST_SUITE_P(On, ReferenceDriver, testing::Values("mariadb", "oracle_client", "postgresql"),
                         kNamedByValue);

}  // namespace
}  // namespace poolchaos
