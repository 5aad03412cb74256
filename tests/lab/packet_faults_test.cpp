#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::Ge;
using testing::Gt;
using testing::IsEmpty;
using testing::Lt;
using testing::MatchesRegex;
using testing::Not;
using testing::SizeIs;

class PacketFaults : public Workspace {};

const std::string kImpatient = R"("timeouts": {"connect": "300ms", "socket": "300ms"})";

TEST_F(PacketFaults, ADropIsSilentAndHealsUnderTraffic) {
  ASSERT_EQ(run(R"("workload": [{"name": "w", "steps": ["read", {"wait": "600ms"}, "read"]}],
                   "faults": [{"kind": "drop", "at": "300ms", "for": "1s"}])"),
            0);
  EXPECT_EQ(outcomes("w"), "o");
  EXPECT_GT(time_of("call_end"), time_of("fault_healed"));
  EXPECT_EQ(packets("tcp.flags.reset == 1 || icmp"), 0U);
  const size_t repeats = events("retransmission", {{"from", "client"}}).size();
  EXPECT_GE(repeats, 2U);
  EXPECT_EQ(packets("tcp.analysis.retransmission"), repeats) << "Wireshark and the observer must agree";
  EXPECT_THAT(events("packet_dropped", {{"connection", 1}, {"direction", "to_server"}}), SizeIs(repeats));
  EXPECT_EQ(result().at("faults")[0].at("packets"), repeats);
  EXPECT_THAT(events("connection_closed"), IsEmpty());
}

TEST_F(PacketFaults, ADropSparesDnsAndOtherServers) {
  ASSERT_EQ(run(R"("servers": {"a": {}, "b": {}}, "dns": {"to": ["b"]},
                   "workload": [{"name": "w", "steps": ["write"]}, {"name": "late", "at": "1s", "workers": 2, "steps": ["read"]}],
                   "faults": [{"kind": "drop", "at": "0s", "server": "a", "must_hit": false}, {"kind": "drop", "at": "500ms"}])",
                kImpatient),
            0);
  EXPECT_EQ(result().at("workloads").at("w").at("served_by"), Json({{"b", 1}}));
  EXPECT_EQ(outcomes("late"), "ee");
  EXPECT_THAT(events("dns", {{"type", "A"}, {"answer", {"b"}}}), SizeIs(2));
  EXPECT_EQ(result().at("faults")[0].at("packets"), 0);
}

TEST_F(PacketFaults, FlowsTellOldConnectionsFromNew) {
  const auto run_with = [&](const std::string& flows) {
    return run(
        R"("workload": [{"name": "old", "steps": ["read", {"wait": "1s"}, "read"]}, {"name": "new", "at": "700ms", "steps": ["read"]}],
                  "faults": [{"kind": "drop", "at": "500ms", "flows": ")" +
            flows + "\"}]",
        kImpatient);
  };
  ASSERT_EQ(run_with("existing"), 0);
  EXPECT_EQ(outcomes("old") + outcomes("new"), "eo");
  ASSERT_EQ(run_with("new"), 0);
  EXPECT_EQ(outcomes("old") + outcomes("new"), "oe");
}

TEST_F(PacketFaults, ADropInOneDirectionLetsTheOtherThrough) {
  ASSERT_EQ(run(R"("workload": [{"name": "lost", "steps": ["write"]},
                                {"name": "count", "at": "1s", "steps": [{"query": "SELECT (SELECT 1 UNION SELECT 2 FROM poolchaos_writes) AS n"}]}],
                   "faults": [{"kind": "drop", "on": {"workload": "lost", "before": "query"}, "direction": "to_client", "flows": "existing"}])",
                kImpatient),
            0);
  EXPECT_EQ(slowest("lost").at("ended_by"), "socket");
  EXPECT_EQ(slowest("count").at("error").at("code"), 1242)
      << "the subquery has two rows only if the write landed";
  EXPECT_THAT(events("packet_dropped", {{"direction", "to_server"}}), IsEmpty());
}

TEST_F(PacketFaults, OverlappingDropsHealIndependently) {
  ASSERT_EQ(
      run(R"("workload": [{"name": "w", "at": "250ms", "every": "500ms", "until": "3s", "steps": ["read"]}],
                   "faults": [{"kind": "drop", "at": "500ms", "for": "1s"}, {"kind": "drop", "at": "1s", "for": "1200ms"}])",
          kImpatient),
      0);
  EXPECT_EQ(outcomes("w"), "oeeeoo");
}

TEST_F(PacketFaults, ABusyFlowSurvivesIdleKill) {
  ASSERT_EQ(run(R"("workload": [{"name": "busy", "every": "300ms", "until": "3s", "steps": ["read"]}],
                   "faults": [{"kind": "idle_kill", "at": "0s", "after": "1s"}])",
                kImpatient),
            3)
      << "the scenario's own calls left nothing for the fault to hit";
  EXPECT_EQ(outcomes("busy"), "oooooooooo");
  EXPECT_THAT(events("connection_forgotten"), IsEmpty());
  EXPECT_THAT(events("connection_opened"), SizeIs(1));
}

TEST_F(PacketFaults, KeepaliveKeepsAFlowBusy) {
  ASSERT_EQ(
      run(R"("client": {"sysctl": {"net.ipv4.tcp_keepalive_time": 1, "net.ipv4.tcp_keepalive_intvl": 1}},
                   "workload": [{"name": "w", "steps": ["read", {"wait": "3500ms"}, "read"]}],
                   "faults": [{"kind": "idle_kill", "at": "0s", "after": "2s"}])",
          kImpatient),
      0);
  EXPECT_EQ(outcomes("w"), "o");
  EXPECT_THAT(events("keepalive_probe", {{"from", "client"}}),
              SizeIs(AllOf(Ge(2U), packets("tcp.analysis.keep_alive"))));
}

TEST_F(PacketFaults, AForgottenFlowStaysForgottenAfterHealing) {
  ASSERT_EQ(run(R"("workload": [{"name": "w", "every": "1500ms", "until": "5s", "steps": ["read"]}],
                   "faults": [{"kind": "idle_kill", "at": "0s", "after": "700ms", "for": "1200ms"}])",
                kImpatient),
            0);
  EXPECT_EQ(outcomes("w"), "oeoo") << "the second connection idles just as long, but after the healing";
  EXPECT_THAT(time_of("connection_forgotten"), AllOf(Gt(0.7), Lt(1.2)));
  EXPECT_EQ(packets("tcp.flags.reset == 1 || icmp"), 0U);
}

TEST_F(PacketFaults, IdleKillCanAnswerWithAReset) {
  ASSERT_EQ(run(R"("workload": [{"name": "w", "steps": ["read", {"wait": "1s"}, "read"]}],
                   "faults": [{"kind": "idle_kill", "at": "0s", "after": "500ms", "action": "reset"}])"),
            0);
  EXPECT_EQ(outcomes("w"), "e");
  EXPECT_GE(time_of("connection_closed", {{"how", "firewall_reset"}}), 1.0) << "not before the client speaks";
}

TEST_F(PacketFaults, AResetBreaksACallThatIsOnlyWaitingAndRefusesUntilItHeals) {
  ASSERT_EQ(run(R"("duration": "9s",
                   "workload": [{"name": "waiting", "steps": [{"slow": "30s"}]}, {"name": "w", "at": "1s", "every": "1s", "until": "3s", "steps": ["read"]}],
                   "faults": [{"kind": "reset", "at": "500ms", "for": "1s"}])"),
            0);
  EXPECT_EQ(outcomes("waiting") + outcomes("w"), "eeo");
  EXPECT_EQ(slowest("waiting").at("fired"), Json::array());
  EXPECT_THAT(events("connection_closed", {{"how", "firewall_reset"}}), SizeIs(2));
  EXPECT_GE(packets("tcp.flags.reset == 1 && tcp.checksum.status == 1"), 3U);
}

TEST_F(PacketFaults, AFlipLeavesOpenConnectionsAloneWaitsForTheTtlAndHeals) {
  ASSERT_EQ(run(R"("servers": {"a": {}, "b": {}}, "dns": {"ttl": "1500ms"},
                   "workload": [{"name": "open", "steps": ["read", {"wait": "4s"}, "write"]},
                                {"name": "cached", "at": "1s", "steps": ["read", {"wait": "3s"}]},
                                {"name": "expired", "at": "2s", "steps": ["read", {"wait": "2s"}]},
                                {"name": "healed", "at": "3800ms", "steps": ["read"]}],
                   "faults": [{"kind": "dns_flip", "at": "500ms", "to": ["b"], "for": "2s"}])"),
            0);
  const Json workloads = result().at("workloads");
  EXPECT_EQ(workloads.at("open").at("served_by"), Json({{"a", 2}}));
  EXPECT_EQ(workloads.at("cached").at("served_by"), Json({{"a", 1}}));
  EXPECT_EQ(workloads.at("expired").at("served_by"), Json({{"b", 1}}));
  EXPECT_EQ(workloads.at("healed").at("served_by"), Json({{"a", 1}}));
  EXPECT_THAT(events("connection_closed"), IsEmpty());
  EXPECT_EQ(packets("dns.a == 10.77.2.2"), 1U);
}

TEST_F(PacketFaults, TheWireTellsTheKernelGivingUpFromThePeerClosing) {
  ASSERT_EQ(run(R"json("client": {"sysctl": {"net.ipv4.tcp_retries2": 1}},
                   "workload": [{"name": "killed", "steps": [{"query": "KILL CONNECTION_ID()"}]},
                                {"name": "closed", "at": "300ms", "steps": [{"query": "SET wait_timeout = 1"}, {"wait": "1500ms"}, "read"]},
                                {"name": "dropped", "at": "2500ms", "steps": ["read"]}],
                   "faults": [{"kind": "drop", "on": {"workload": "dropped", "before": "query"}}])json"),
            0);
  EXPECT_THAT(slowest("closed").at("error").at("code").dump(), MatchesRegex("2006|2013"));
  EXPECT_EQ(slowest("closed").at("ended_by"), nullptr);
  EXPECT_THAT(events("connection_closed", {{"connection", 2}}).at(0).at("how"),
              testing::StartsWith("server_"));
  EXPECT_EQ(slowest("dropped").at("error").at("code"), 2013);
  EXPECT_EQ(slowest("dropped").at("ended_by"), "os");
  EXPECT_THAT(events("connection_closed", {{"how", "kernel_gave_up"}, {"timer", "retransmission"}}),
              SizeIs(1));
}

TEST_F(PacketFaults, WhatTheKernelDoesWithAnOrphanIsNotBlamedOnACall) {
  ASSERT_EQ(run(R"("client": {"sysctl": {"net.ipv4.tcp_orphan_retries": 1}},
                   "workload": [{"name": "first", "steps": ["read"]}, {"name": "w", "at": "200ms", "every": "200ms", "until": "2s", "steps": ["read"]}],
                   "faults": [{"kind": "drop", "on": {"workload": "first", "before": "query"}}],
                   "checks": [{"kind": "timeout_order", "workload": "w", "fired": ["connect"]}])",
                R"("timeouts": {"connect": "1200ms", "socket": "500ms"})"),
            0);
  EXPECT_THAT(events("retransmission", {{"of", "syn"}}), Not(IsEmpty()));
  EXPECT_THAT(events("connection_closed", {{"how", "client_closed"}}), SizeIs(10));
}

TEST_F(PacketFaults, AConnectGivenUpInTheBackgroundIsNotTakenForTheKernelsDoing) {
  ASSERT_EQ(
      run(R"("client": {"sysctl": {"net.ipv4.tcp_retries2": 3}}, "workload": [{"name": "w", "at": "500ms", "steps": ["read"]}],
                   "faults": [{"kind": "drop", "at": "300ms", "flows": "new"}, {"kind": "drop", "on": {"workload": "w", "before": "query"}}],
                   "checks": [{"kind": "timeout_order", "fired": ["os"], "ended_by": "os"}])",
          R"("min_idle": 1, "timeouts": {"connect": "1300ms"})"),
      0);
  EXPECT_LT(time_of("connection_closed", {{"connection", 2}, {"how", "client_closed"}}), 3);
  EXPECT_THAT(events("connection_closed", {{"how", "kernel_gave_up"}}), SizeIs(1));
}

TEST_F(PacketFaults, ManyStatementsAreCancelledAtOnce) {
  EXPECT_EQ(run(R"("workload": [{"name": "w", "workers": 30, "steps": [{"slow": "30s"}]}],
                   "checks": [{"kind": "bounded", "within": "2500ms"}, {"kind": "cancelled", "within": "1s"},
                              {"kind": "outcome", "error": 1317, "connection": "reused"}])",
                R"("max_size": 30, "timeouts": {"statement": "1s"})"),
            0);
}

}  // namespace
}  // namespace poolchaos
