#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::HasSubstr;

class Rejects : public Workspace {};

TEST_F(Rejects, EndEveryConnectAtOnce) {
  for (const auto& [answer, code] :
       {std::pair("host_unreachable", 1), {"port_unreachable", 3}, {"prohibited", 13}}) {
    EXPECT_EQ(run(fmt::format(
                  R"("workload": [{{"name": "w", "every": "50ms", "until": "500ms", "steps": ["read"]}}],
      "faults": [{{"kind": "reject", "at": "0s", "with": "{}"}}], "checks": [{{"kind": "succeeds"}}])",
                  answer)),
              1);
    EXPECT_EQ(outcomes("w"), std::string(10, 'e'));
    EXPECT_GE(packets(fmt::format("icmp.code == {}", code)), 10U);
    EXPECT_THAT(output, HasSubstr("with ICMP " + replaced(answer, "_", " ")));
  }
}

TEST_F(Rejects, LeaveAnOpenConnectionWaiting) {
  EXPECT_EQ(run(R"("workload": [{"name": "w", "steps": ["read", {"wait": "500ms"}, "read"]}],
    "faults": [{"kind": "reject", "for": "3s", "on": {"workload": "w", "before": "query", "nth": 2}}],
    "checks": [{"kind": "bounded", "within": "2s"}])"),
            1);
  EXPECT_EQ(outcomes("w"), "o");
  EXPECT_THAT(output, HasSubstr("does not end a connection that is open"));
}

}  // namespace
}  // namespace poolchaos
