#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::SizeIs;

class Stalls : public OnEachEngine {
 protected:
  /// Two connections stall, and the third gets through.
  void stall_at(const std::string& phase, bool tls) {
    ASSERT_EQ(
        run_on_engine(R"("workload": [{"name": "w", "every": "700ms", "until": "2s", "steps": ["read"]}],
                               "checks": [{"kind": "timeout_order", "until": "1s", "fired": ["connect"], "ended_by": "connect"}],
                               "faults": [{"kind": "stall", "at": "0s", "count": 2, "phase": ")" +
                          phase + "\"}]",
                      R"("timeouts": {"connect": "600ms"})", tls ? R"("tls": true)" : ""),
        0);
    EXPECT_EQ(outcomes("w"), "eeo");
    EXPECT_THAT(events("connection_held"), SizeIs(2));
    EXPECT_THAT(events("connection_opened"), SizeIs(3)) << "TCP itself connects";
  }
};

TEST_P(Stalls, AtTheGreetingTheServerSaysNothing) {
  stall_at("greeting", false);
  EXPECT_EQ(packets("tcp.stream < 2 && ip.dst == 10.77.0.2 && tcp.len > 0"), 0U);
}

TEST_P(Stalls, AtTlsTheHelloIsNotAnswered) {
  stall_at("tls", true);
  EXPECT_EQ(packets("tcp.stream < 2 && tls.handshake.type == 1"), 2U);
  EXPECT_EQ(packets("tcp.stream < 2 && tls.handshake.type == 2"), 0U);
}

TEST_P(Stalls, AtTheLoginTlsIsAlreadyUp) {
  stall_at("login", true);
  EXPECT_GE(packets("tcp.stream < 2 && tls.handshake.type == 2"), 2U);
}

TEST_P(Stalls, AStalledLoginGoesOnWhenItHeals) {
  ASSERT_EQ(run_on_engine(R"("workload": [{"name": "w", "steps": ["read"]}],
                             "faults": [{"kind": "stall", "at": "0s", "for": "1s", "phase": "login"}],
                             "checks": [{"kind": "outcome", "is": "ok", "at_least": "900ms"}])"),
            0);
  EXPECT_GT(packets("frame.time_relative < 0.9 && ip.src == 10.77.0.2 && tcp.len > 0"), 0U)
      << "the login was sent";
}

INSTANTIATE_TEST_SUITE_P(On, Stalls, kEachEngine, kNamedByValue);

}  // namespace
}  // namespace poolchaos
