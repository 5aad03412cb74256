#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

class Catalogue : public Workspace {};

TEST_F(Catalogue, AFreezeAcknowledgesSoNoKernelTimerFiresAndHealingDelivers) {
  ASSERT_EQ(
      run(R"("client": {"sysctl": {"net.ipv4.tcp_retries2": 1}},
                   "workload": [{"name": "w", "steps": ["write"]}, {"name": "new", "at": "1s", "steps": ["read"]}],
                   "faults": [{"kind": "freeze", "on": {"workload": "w", "before": "query"}, "for": "3500ms"}],
                   "checks": [{"kind": "outcome", "is": "ok", "at_least": "2400ms"}, {"kind": "writes_intact"}])",
          R"("settings": {"tcp_user_timeout": "500ms", "tcp_keepalive": {"idle": "1s", "interval": "1s", "count": 1}})"),
      0);
  EXPECT_THAT(events("retransmission"), IsEmpty());
  EXPECT_GE(packets("tcp.analysis.keep_alive_ack"), 2U);
  EXPECT_EQ(
      packets("frame.time_relative > 0.5 && frame.time_relative < 3.4 && ip.dst == 10.77.0.2 && tcp.len > 0"),
      0U);
}

TEST_F(Catalogue, FreezesHaveScopesAndHealIndependently) {
  ASSERT_EQ(
      run(R"("workload": [{"name": "old", "steps": [{"wait": "1s"}, "write"]}, {"name": "new", "at": "1200ms", "steps": ["read"]}],
                   "faults": [{"kind": "freeze", "at": "500ms", "for": "1s", "flows": "existing"},
                              {"kind": "freeze", "at": "600ms", "flows": "existing", "direction": "to_client"}],
                   "checks": [{"kind": "writes_intact"}])",
          R"("timeouts": {"socket": "1500ms"})"),
      0);
  EXPECT_EQ(outcomes("old") + outcomes("new"), "eo");
  EXPECT_EQ(result().at("checks")[0].at("in_doubt").at(0).at("rows"), 1)
      << "the request passed, and its answer did not";
}

TEST_F(Catalogue, TheRelayCarriesLargeResultsCancelsAndCloses) {
  EXPECT_EQ(
      run(R"("workload": [{"name": "big", "steps": [{"fetch": "8MB"}]}, {"name": "w", "at": "1s", "steps": [{"slow": "30s", "timeout": "200ms"}]}],
                   "duration": "3s", "faults": [{"kind": "freeze", "at": "0s", "for": "1ms", "must_hit": false}],
                   "checks": [{"kind": "succeeds", "workload": "big"}, {"kind": "cancelled", "within": "500ms"}, {"kind": "server_connections", "at_end": 0}])",
          R"("settings": {"idle_timeout": "1200ms"})"),
      0);
}

TEST_F(Catalogue, MtuDropsOnlyLargePacketsSilentlyUntilItHeals) {
  ASSERT_EQ(
      run(R"("workload": [{"name": "small", "steps": ["read"]}, {"name": "large", "steps": [{"fetch": "20kB"}]}],
                   "faults": [{"kind": "mtu", "at": "0s", "for": "1s", "bytes": 1400}],
                   "checks": [{"kind": "outcome", "workload": "small", "is": "ok", "at_most": "800ms"},
                              {"kind": "outcome", "workload": "large", "is": "ok", "at_least": "900ms"}])"),
      0);
  for (const Json& drop : events("packet_dropped")) EXPECT_GT(drop.at("bytes"), 1400 - 52);
  EXPECT_EQ(packets("icmp"), 0U);
}

TEST_F(Catalogue, DnsFailsInEachWayAndSparesOpenConnections) {
  ASSERT_EQ(run(R"("workload": [{"name": "open", "steps": [{"wait": "700ms"}, "read", {"wait": "3s"}]},
                                {"name": "w", "at": "750ms", "every": "500ms", "until": "3s", "steps": ["read", {"wait": "1s"}]}],
                   "faults": [{"kind": "dns_fail", "at": "500ms", "for": "1500ms", "mode": "servfail"},
                              {"kind": "dns_fail", "at": "1s", "for": "500ms", "mode": "nxdomain"},
                              {"kind": "dns_fail", "at": "2500ms", "for": "500ms"}])",
                R"("timeouts": {"acquire": "400ms"})"),
            0);
  EXPECT_EQ(outcomes("open") + outcomes("w"), "oeeeoe");
  EXPECT_GT(packets("dns.flags.rcode == 2 && frame.time_relative > 1.5"), 0U)
      << "the first outlasts the second";
  EXPECT_GT(packets("dns.flags.rcode == 3"), 0U);
  EXPECT_EQ(packets("dns.flags.response == 1 && frame.time_relative > 2.6"), 0U);
  EXPECT_EQ(slowest("w").at("outcome"), "ok");
}

TEST_F(Catalogue, NotifyReachesThePoolAndNotTheServer) {
  const auto run_with = [&](const char* planned, const char* listens) {
    return run(fmt::format(R"("servers": {{"a": {{}}, "b": {{}}}}, "dns": {{"to": ["a", "b"]}},
                              "workload": [{{"name": "busy", "steps": [{{"slow": "1s"}}]}}, {{"name": "during", "at": "1200ms", "steps": ["read", {{"wait": "1500ms"}}]}},
                                           {{"name": "after", "at": "2200ms", "steps": ["read"]}}],
                              "faults": [{{"kind": "notify", "at": "500ms", "for": "1500ms", "server": "a", "status": "down", "planned": {}}}])",
                           planned),
               fmt::format(R"("settings": {{"failover_events": {}}})", listens));
  };
  const auto story = [&] {
    const Json workloads = result().at("workloads");
    return outcomes("busy") + workloads.at("during").at("served_by").begin().key() +
           workloads.at("after").at("served_by").begin().key();
  };
  ASSERT_EQ(run_with("false", "true"), 0);
  EXPECT_EQ(story(), "eba");
  ASSERT_EQ(run_with("true", "true"), 0);
  EXPECT_EQ(story(), "oba");
  ASSERT_EQ(run_with("false", "false"), 0);
  EXPECT_EQ(story(), "oaa");
}

TEST_F(Catalogue, AShutdownStartsNoNewCallAndEndsTheProcess) {
  ASSERT_EQ(
      run(R"("workload": [{"name": "w", "every": "400ms", "steps": [{"slow": "500ms"}]}], "faults": [{"kind": "shutdown", "at": "1s"}],
                   "checks": [{"kind": "clean_shutdown", "within": "2s"}])"),
      0);
  EXPECT_EQ(outcomes("w"), "ooo");
  EXPECT_GT(time_of("driver_exited"), 1.3);
  EXPECT_THAT(events("connection_closed"), SizeIs(2));
}

TEST_F(Catalogue, APoolThatCannotTakePartIsSkippedWithTheReason) {
  write("driver.sh",
        "#!/bin/sh\necho '{\"event\":\"hello\",\"protocol\":1,\"name\":\"toy\",\"engines\":[\"mariadb\"]}' "
        ">&4; sleep 60",
        true);
  EXPECT_EQ(run(R"("faults": [{"kind": "notify", "at": "0s", "status": "up"}])",
                R"("driver": "command", "command": ["./driver.sh"])"),
            3);
  EXPECT_THAT(output, HasSubstr(R"(skipped: the driver lacks the capability "cluster_events")"));
  EXPECT_EQ(
      run(R"("workload": [{"name": "w", "steps": [{"query": "DO 1"}]}])", "", {"--engine", "postgresql"}), 3);
  EXPECT_THAT(output, HasSubstr("skipped: it has SQL or server settings of its own, for mariadb"));
}

TEST_F(Catalogue, KnownFailuresPassUntilTheyAreFixed) {
  write_scenario(R"("params": {"budget": "100ms"}, "workload": [{"name": "w", "steps": [{"slow": "500ms"}]}],
                    "checks": [{"kind": "bounded", "within": "${budget}"}])");
  write("mine.json", R"({"version": 1})");
  write("known.json", R"({"version": 1, "expect_fail": {"s": {"mine": ["bounded"]}, "elsewhere": ["x"]}})");
  EXPECT_EQ(poolchaos({"run", "s.json", "--pool", "mine.json", "--expect", "known.json"}), 0);
  EXPECT_EQ(poolchaos({"run", "s.json", "--expect", "known.json"}), 1);
  EXPECT_EQ(
      poolchaos({"run", "s.json", "--pool", "mine.json", "--expect", "known.json", "--set", "budget=1h"}), 1);
  write("known.json", R"({"version": 1, "expect_fail": {"s": ["bonded"]}})");
  EXPECT_EQ(poolchaos({"run", "s.json", "--expect", "known.json"}), 2);
  EXPECT_THAT(output,
              AllOf(HasSubstr("known.json:1: expect_fail.s[0]"), HasSubstr(R"(did you mean "bounded"?)")));
}

}  // namespace
}  // namespace poolchaos
