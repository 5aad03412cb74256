#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::SizeIs;

class Steps : public OnEachEngine {};

TEST_P(Steps, SlowOutlivesItsClient) {
  // This would hide it from the harness, if it were obeyed.
  const char* server = engine() == "postgresql" ? R"("settings": {"track_activities": "off"})" : "";
  EXPECT_EQ(
      run_on_engine(
          R"("workload": [{"name": "w", "steps": [{"slow": "30s"}]}], "expect_fail": {"p": ["cancelled"]},
                             "checks": [{"kind": "cancelled", "within": "6s"}])",
          R"("timeouts": {"socket": "300ms"})", server),
      0);
}

TEST_P(Steps, ALockWaitsForItsHolderAndAStepsOwnTimeoutEndsTheWait) {
  ASSERT_EQ(
      run_on_engine(
          R"("workload": [{"name": "holder", "steps": [{"transaction": [{"lock": "it's"}, {"wait": "2s"}]}]},
                                          {"name": "other", "at": "500ms", "steps": [{"transaction": [{"lock": "another"}]}]},
                                          {"name": "hasty", "at": "500ms", "steps": [{"transaction": [{"lock": "it's", "timeout": "400ms"}]}]},
                                          {"name": "patient", "at": "500ms", "steps": [{"transaction": [{"lock": "it's"}]}]}],
                             "checks": [{"kind": "timeout_order", "workload": "hasty", "fired": ["statement"]},
                                        {"kind": "cancelled", "within": "500ms"},
                                        {"kind": "outcome", "workload": "patient", "is": "ok", "at_least": "1300ms"},
                                        {"kind": "outcome", "workload": "other", "is": "ok", "at_most": "1s"}])",
          R"("timeouts": {"statement": "1m"})"),
      0);
}

TEST_P(Steps, FetchMovesThatManyBytes) {
  ASSERT_EQ(run_on_engine(R"("workload": [{"name": "w", "steps": [{"fetch": "1MB"}]}])"), 0);
  EXPECT_EQ(outcomes("w"), "o");
  EXPECT_GT(packets("ip.dst == 10.77.0.2 && tcp.nxtseq > 1000000"), 0U);
  EXPECT_EQ(packets("ip.dst == 10.77.0.2 && tcp.nxtseq > 1010000"), 0U);
}

TEST_P(Steps, NestedHoldsTwoReleaseLendsOutAndAbandonKeeps) {
  ASSERT_EQ(run_on_engine(R"("duration": "3s",
                             "workload": [{"name": "pauses", "steps": ["read", {"release": "1s"}, "read"]},
                                          {"name": "nests", "at": "500ms", "steps": [{"transaction": ["write", {"nested": ["write"]}]}]},
                                          {"name": "leaks", "at": "2s", "steps": [{"transaction": ["write", "abandon"]}]}],
                             "expect_fail": {"p": ["capacity"]},
                             "checks": [{"kind": "succeeds"}, {"kind": "writes_intact", "max_in_doubt": 0}, {"kind": "capacity"},
                                        {"kind": "server_connections", "max": 2}])",
                          R"("max_size": 2, "timeouts": {"acquire": "400ms"})"),
            0);
  EXPECT_THAT(output, AllOf(HasSubstr("only 1 of 2 connections"), HasSubstr("agree with 3 writes"),
                            HasSubstr("and 2 at the end")));
  EXPECT_THAT(events("server_writes").at(0).at("tags"), SizeIs(2))
      << "the abandoned transaction never commits";
}

TEST_P(Steps, SettingsAndSetUpTakeEffectAndTheServersOwnTimeoutIsNamed) {
  const std::map<std::string, std::string> settings{{"mariadb", R"("max_statement_time": 0.5)"},
                                                    {"mysql", R"("max_execution_time": 500)"},
                                                    {"postgresql", R"("statement_timeout": "500ms")"}};
  const std::string workload =
      R"("workload": [{"name": "own", "steps": [{"query": "INSERT INTO orders VALUES (2) "}]}, {"name": "w", "steps": [{"slow": "9s"}]}])";
  EXPECT_EQ(
      run_on_engine(
          workload +
              R"(, "checks": [{"kind": "succeeds", "workload": "own"}, {"kind": "timeout_order", "workload": "w", "ended_by": "server"}])",
          "", R"("setup": ["CREATE TABLE orders (id INT) "], "settings": {)" + settings.at(engine()) + "}"),
      0);
  EXPECT_EQ(run_on_engine(workload, "", R"("setup": "CREATE NONSENSE")"), 2);
  EXPECT_THAT(output, HasSubstr(R"(the set-up of server "a" failed at "CREATE NONSENSE")"));
  EXPECT_EQ(run_on_engine(workload, "", R"("settings": {"no_such_setting": 1})"), 2);
  EXPECT_THAT(output, HasSubstr("no_such_setting"));
}

INSTANTIATE_TEST_SUITE_P(On, Steps, kEachEngine, kNamedByValue);

}  // namespace
}  // namespace poolchaos
