#include "harness/host/plan.hpp"
#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

class Basics : public OnEachEngine {};

TEST_P(Basics, ComeOutAsExpected) {
  for (const Path& file : list_files({kSource / "scenarios/basics"})) {
    Json scenario = Document::load(file)->root;
    for (Json& pool : scenario.at("pools")) {
      if (GetParam() == "oracle_client") pool["connector"] = "mysql";
    }
    EXPECT_EQ(poolchaos({"run", write(file.filename(), to_text(scenario)), "--engine", engine()}), 0)
        << output;
  }
  output.clear();
}

// The comparison of the two clocks runs them on MariaDB, and oracle_client on MySQL.
INSTANTIATE_TEST_SUITE_P(On, Basics, testing::Values("oracle_client", "postgresql"), kNamedByValue);

}  // namespace
}  // namespace poolchaos
