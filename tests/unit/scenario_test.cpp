#include "harness/scenario/scenario.hpp"

#include <gmock/gmock.h>

#include "harness/base/error.hpp"
#include "tests/support/story.hpp"

namespace poolchaos {
namespace {

using testing::HasSubstr;

std::string scenario_with(const std::string& members) {
  const bool has_checks = members.find("\"checks\"") != std::string::npos;
  return "{\"version\": 1,\n" + members + (has_checks ? "" : R"(, "checks": [{"kind": "succeeds"}])") + "}";
}

std::string refusal(const std::string& text, const Overrides& overrides = {}) {
  try {
    scenario_from(text, overrides);
  } catch (const Error& problem) {
    return problem.what();
  }
  return "accepted";
}

TEST(BadInput, IsRefusedWithFileLinePlaceAndCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"("duraton": "1s")", R"(2: duraton: unknown key "duraton"; did you mean "duration"?)"},
      {"\"duration\": \"1s\",\n\"duration\": \"2s\"",
       R"(3: duration: duplicate key "duration"; it is also on line 2)"},
      {"\"duration\": 5\n", R"(2: duration: 5 has no unit; write "5ms" or "5s")"},
      {R"("duration": "5")", R"(2: duration: "5" has no unit)"},
      {"\"duration\": \"1s\"\n\"seed\": 1", "3: not valid UTF-8 JSON"},
      {R"("pools": {"p": {"timeouts": {"sockett": "1s"}}})",
       R"(2: pools.p.timeouts.sockett: unknown key "sockett"; did you mean "socket"?)"},
      {R"("pools": {"p": {"timeouts": {"socket": "0s"}}})",
       "2: pools.p.timeouts.socket: a timeout cannot be zero"},
      {R"("pools": {"p": {"settings": {"validate_on_borow": true}}})",
       R"(2: pools.p.settings.validate_on_borow: unknown key)"},
      {R"("pools": {"p": {"max_size": 2, "min_idle": 3}})", "2: pools.p.min_idle: is above max_size"},
      {R"("pools": {"p": "nowhere.json"})", "2: pools.p: no such pool file nowhere.json"},
      {R"("dns": {"to": ["b"]})", R"(2: dns.to[0]: no such server "b"; the choices are a)"},
      {R"("client": {"sysctl": {"vm.swappiness": 1}})", "2: client.sysctl.vm.swappiness: only net.*"},
      {R"("client": {"sysctl": {"net.ipv4.tcp_retrys2": 1}})",
       R"(2: client.sysctl.net.ipv4.tcp_retrys2: this kernel has no such setting; did you mean "net.ipv4.tcp_retries2"?)"},
      {"\"faults\": [\n{\"kind\": \"drop\", \"at\": \"1s\"},\n{\"kind\": \"dorp\"}]",
       R"(4: faults[1].kind: no such fault kind "dorp"; did you mean "drop"?)"},
      {R"("faults": [{"knid": "drop", "at": "1s"}])",
       R"(2: faults[0].knid: unknown key "knid"; did you mean "kind"?)"},
      {R"("faults": [{"kind": "drop"}])", R"(2: faults[0]: a fault has either "at" or "on")"},
      {R"("faults": [{"kind": "drop", "at": "1s", "server": "z"}])",
       R"(2: faults[0].server: no such server "z")"},
      {R"("faults": [{"kind": "drop", "at": "2m"}])",
       "2: faults[0].at: 2 min is not before the run ends at 60 s"},
      {R"("faults": [{"kind": "dns_flip", "at": "1s", "to": ["a"], "flows": "new"}])",
       R"(2: faults[0].flows: "dns_flip" takes no "flows")"},
      {R"("faults": [{"kind": "idle_kill", "at": "1s"}])", R"(2: faults[0]: "after" is missing)"},
      {R"("workload": [{"name": "w", "steps": ["read"]}], "faults": [{"kind": "drop", "on": {"workload": "w", "before": "commit"}}])",
       R"(2: faults[0].on.before: workload "w" has no commit)"},
      {R"("workload": [{"name": "w", "steps": ["raed"]}])",
       R"(2: workload[0].steps[0]: no such step "raed"; did you mean "read"?)"},
      {R"("workload": [{"name": "w", "steps": ["read"]}, {"name": "w", "steps": ["read"]}])",
       R"(2: workload[1].name: the name "w" is used twice)"},
      {R"("workload": [{"name": "w", "every": "1ms", "workers": 100, "steps": ["read"]}])",
       "2: workload[0]: this makes 6000000 calls"},
      {R"("checks": [{"kind": "succeeds", "workload": "w"}])",
       R"(2: checks[0].workload: no such workload "w")"},
      {R"("checks": [{"kind": "recovers", "after": "x", "within": "1s"}])",
       R"(2: checks[0].after: no such fault "x")"},
      {R"("checks": [{"kind": "outcome"}])", "2: checks[0]: say what to expect"},
      {R"("checks": [])", "2: checks: the list is empty"},
      {R"("expect_fail": {"default": ["suceeds"]})",
       R"(2: expect_fail.default[0]: no such check "suceeds"; did you mean "succeeds"?)"},
      {R"("expect_fail": {"other": ["succeeds"]})", R"(2: expect_fail.other: no such pool "other")"},
      {R"("expect_fail": {"default": ["succeeds"]}, "checks": [{"kind": "succeeds"}, {"kind": "succeeds"}])",
       R"(2: expect_fail.default[0]: 2 checks go by "succeeds")"},
      {R"("params": {"limit": "1s"}, "duration": "${limt}")",
       R"(2: duration: no such parameter "limt"; did you mean "limit"?)"},
      {"\"params\": " + std::string(100, '['), "2: nested more than 64 deep"},
  };
  for (const auto& [members, message] : cases) {
    EXPECT_THAT(refusal(scenario_with(members)), testing::StartsWith("test.json:" + message));
  }
  EXPECT_THAT(refusal("{}"), HasSubstr("\"version\" is missing"));
  EXPECT_THAT(refusal(R"({"version": 2})"), HasSubstr("reads version 1, not 2"));
  EXPECT_THAT(refusal("[]"), HasSubstr("expected an object, but found a list"));
}

TEST(ScenarioFiles, WorkAsPeopleSaveThem) {
  const Scenario scenario = scenario_from(
      "\xEF\xBB\xBF// a comment\r\n{\"version\": 1, /* another */ \"name\": \"Größe\",\r\n\"checks\": "
      "[{\"kind\": \"succeeds\"}]}\r\n");
  EXPECT_EQ(scenario.name, "Größe");
  EXPECT_EQ(scenario.server_names(), Names{"a"});
  EXPECT_EQ(scenario.pools.front().driver, "reference");
}

TEST(Params, KeepTheirTypesAndLeaveOtherTextAlone) {
  const std::string text = scenario_with(R"("params": {"n": 2, "t": "1s"}, "duration": "${t}",
      "workload": [{"name": "w", "workers": "${n}", "steps": [{"query": "SELECT '${x}', ${n}"}]}])");
  const Scenario scenario = scenario_from(text, {{"n", "7"}, {"t", "9s"}});
  EXPECT_EQ(scenario.duration, 9s);
  EXPECT_EQ(scenario.workloads[0].workers, 7);
  EXPECT_EQ(scenario.workloads[0].actions[1].sql, "SELECT '${x}', 7");
  EXPECT_THAT(refusal(text, {{"n", "many"}}), HasSubstr("--set n=many must give a number"));
}

TEST(Workloads, StopBeforeUntil) {
  const auto ticks = [](const std::string& until) {
    const std::string members =
        R"("workload": [{"name": "w", "at": "1s", "every": "1s", "steps": ["read"], "until": ")";
    return scenario_from(scenario_with(members + until + "\"}]")).workloads[0].ticks();
  };
  EXPECT_EQ(ticks("4s"), 3);
  EXPECT_EQ(ticks("4001ms"), 4);
}

std::string advice_on(const std::string& pool, const std::string& members = R"("seed": 1)") {
  const Scenario scenario = scenario_from(scenario_with(R"("pools": {"p": {)" + pool + "}}, " + members));
  return join(advise(scenario.pools[0], &scenario), "\n");
}

TEST(Advice, NamesEachConfigurationThatCannotWork) {
  EXPECT_EQ(advice_on(R"("timeouts": {"statement": "1s", "transaction": "3s", "socket": "2s"})"), "");
  EXPECT_THAT(advice_on(R"("timeouts": {"statement": "2s", "socket": "2s"})"),
              HasSubstr("is not above the statement"));
  EXPECT_THAT(advice_on(R"("timeouts": {"statement": "2s", "transaction": "1s"})"),
              HasSubstr("above the transaction"));
  EXPECT_THAT(advice_on(""), HasSubstr("no socket timeout"));
  EXPECT_THAT(advice_on(R"("settings": {"validate_on_borrow": true})"), HasSubstr("validation has no bound"));
}

}  // namespace
}  // namespace poolchaos
