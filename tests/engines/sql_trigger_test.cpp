// Faults that begin as a statement crosses the wire.

#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::HasSubstr;

class SqlTriggers : public OnEachEngine {
 protected:
  /// Of three transactions, the second's COMMIT meets the fault. Gives the rows that the server then has.
  size_t rows_after(const std::string& before, const std::string& server = "") {
    status = run_on_engine(
        fmt::format(
            R"("workload": [{{"name": "w", "every": "1s", "until": "3s", "steps": [{{"transaction": ["write"]}}]}}],
          "faults": [{{"kind": "drop", "flows": "existing", "on": {{"sql": "commit", "before": "{}", "nth": 2}}}}],
          "checks": [{{"kind": "writes_intact"}}])",
            before),
        R"("timeouts": {"socket": "500ms"})", server);
    return status == 0 ? events("server_writes").at(0).at("tags").size() : 0;
  }

  int status = -1;
};

TEST_P(SqlTriggers, StopTheStatementOrOnlyItsReply) {
  EXPECT_EQ(rows_after("server"), 2U);
  EXPECT_EQ(outcomes("w"), "oeo");
  EXPECT_EQ(rows_after("reply"), 3U);
  EXPECT_EQ(outcomes("w"), "oeo");
}

TEST_P(SqlTriggers, AreRefusedUnderTls) {
  rows_after("server", R"("tls": true)");
  EXPECT_EQ(status, 2);
  EXPECT_THAT(output, HasSubstr("faults[0].on.sql: the wire cannot show a statement under TLS"));
}

INSTANTIATE_TEST_SUITE_P(On, SqlTriggers, kEachEngine, kNamedByValue);

}  // namespace
}  // namespace poolchaos
