#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class AddressMoves : public Workspace {
 protected:
  int run_on_two(const std::string& members, const std::string& pool = "") {
    return run(R"("servers": {"a": {}, "b": {}}, )" + members, pool);
  }
};

TEST_F(AddressMoves, ResetOldConnectionsAndLeadNewOnesOnAndBack) {
  // A freeze, however late, puts the relay in front of the servers.
  for (const char* relay : {"", R"(, {"kind": "freeze", "at": "2900ms", "must_hit": false})"}) {
    EXPECT_EQ(run_on_two(fmt::format(R"("duration": "3s",
      "workload": [{{"name": "w", "every": "300ms", "until": "2700ms", "steps": ["write"]}}],
      "faults": [{{"kind": "address_move", "at": "750ms", "for": "900ms", "to": "b", "must_hit": true}}{}],
      "checks": [{{"kind": "succeeds"}}, {{"kind": "single_writer"}}, {{"kind": "writes_intact"}}])",
                                     relay),
                         R"("max_size": 1, "settings": {"dns_cache": "forever"})"),
              1);
    EXPECT_EQ(outcomes("w"), "oooeooeoo");
    Names servers;
    for (const Json& event : events("connection_attempt")) servers.push_back(event.at("server"));
    EXPECT_EQ(servers, (Names{"a", "b", "a"}));
    EXPECT_EQ(events("connection_closed", {{"how", "server_reset"}}).size(), 2U);
    EXPECT_THAT(output, HasSubstr("b had taken the address over, did not know connection 1"));
    for (const size_t check : {1, 2}) EXPECT_EQ(result().at("checks").at(check).at("verdict"), "pass");
  }
}

TEST_F(AddressMoves, LeaveACallWaitingForAnAnswerThatCannotCome) {
  EXPECT_EQ(run_on_two(R"("duration": "3s", "workload": [{"name": "w", "steps": [{"slow": "1s"}]}],
    "faults": [{"kind": "address_move", "at": "500ms", "to": ["b"]}], "checks": [{"kind": "bounded", "within": "2s"}])"),
            1);
  EXPECT_EQ(outcomes("w"), "h");
  EXPECT_THAT(output, AllOf(HasSubstr("cut connection 1 off from a"), HasSubstr("no socket timeout")));
}

TEST_F(AddressMoves, LetAConnectThatWasUnansweredReachTheNewHost) {
  EXPECT_EQ(
      run_on_two(
          R"("workload": [{"name": "w", "steps": ["read"]}], "checks": [{"kind": "served_by", "server": "b"}],
    "faults": [{"kind": "drop", "at": "0s", "server": "a", "direction": "to_client"},
               {"kind": "address_move", "at": "500ms", "to": "b", "must_hit": true}])"),
      0);
  EXPECT_EQ(events("connection_attempt").size(), 1U);
  EXPECT_EQ(events("connection_redirected", {{"server", "b"}}).size(), 1U);
}

TEST_F(AddressMoves, LetOtherFaultsActOnTheNewHost) {
  const std::string moved =
      R"("workload": [{"name": "w", "at": "100ms", "steps": ["read", {"wait": "600ms"}, "read"]}],
    "checks": [{"kind": "bounded", "within": "900ms"}, {"kind": "outcome", "workload": "w", "is": "error"}], "duration": "2s",
    "faults": [{"kind": "address_move", "at": "0s", "to": "b"}, {"server": "b", "must_hit": true, )";
  for (const char* fault : {R"("kind": "reject", "at": "0s")", R"("kind": "reset", "at": "400ms")",
                            R"("kind": "idle_kill", "at": "0s", "after": "200ms", "action": "reset")"})
    EXPECT_EQ(run_on_two(moved + fault + "}]"), 0) << fault;
}

TEST_F(AddressMoves, AreRefusedWithoutOneAddressAndAnotherHost) {
  const std::string move =
      R"("workload": [{"name": "w", "steps": ["read"]}], "faults": [{"kind": "address_move", "at": "1s", "to": )";
  for (const auto& [rest, cause] : {std::pair(R"("a"}])", "has the address already"),
                                    {R"(["a", "b"]}])", "moves to one server"},
                                    {R"("c"}])", "faults[0].to"},
                                    {R"("b"}], "dns": {"to": ["a", "b"]})", "gives it several"}}) {
    EXPECT_EQ(run_on_two(move + rest), 2);
    EXPECT_THAT(output, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace poolchaos
