#include "harness/judge/judge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/judge/checks/check.hpp"
#include "harness/judge/diagnosis/wording.hpp"
#include "harness/judge/fault_hits.hpp"
#include "harness/judge/program_evidence.hpp"

namespace poolchaos {
namespace {

/// Why what ran was not the scenario as written, if it was not. Then no check can be trusted either way.
std::optional<std::string> reason_to_distrust(const Scenario& scenario, const History& history,
                                              const std::vector<Impact>& impacts) {
  const std::string ending = history.end.is_null() ? "interrupted" : history.end.at("reason");
  if (ending == "interrupted") return "the run was interrupted";
  if (ending == "error") return "the run broke off: " + history.end.value("message", "");
  if (ending == "limit") return "the run was ended early: " + history.end.value("message", "");
  for (size_t i = 0; i < scenario.faults.size(); ++i) {
    const std::string& name = scenario.faults[i].name;
    const auto record = history.faults.find(i);
    if (record == history.faults.end()) return fmt::format("fault \"{}\" was never triggered", name);
    if (!record->second.problem.empty())
      return fmt::format("fault \"{}\" failed: {}", name, record->second.problem);
    if (scenario.faults[i].must_hit && impacts[i].hit != true)
      return impacts[i].remark + ", and it has must_hit";
  }
  if (!history.spoilt.empty()) return history.spoilt;
  for (const Stall& stall : history.stalls.all()) {
    if (!stall.doing.empty() && stall.to - stall.from > kLeastTolerance) {
      return fmt::format(
          "the harness was {} late in {} at {}; the machine or the server was too slow to judge by",
          describe(stall.to - stall.from), stall.doing.text(), describe(stall.from));
    }
  }
  return std::nullopt;
}

Json fault_records(const Scenario& scenario, const History& history, const std::vector<Impact>& impacts) {
  Json records = Json::array();
  for (size_t i = 0; i < scenario.faults.size(); ++i) {
    const FaultRecord record = history.faults.contains(i) ? history.faults.at(i) : FaultRecord();
    records.push_back({{"name", scenario.faults[i].name},
                       {"kind", scenario.faults[i].kind->name},
                       {"installed_s", seconds_or_null(record.installed)},
                       {"healed_s", seconds_or_null(record.healed)},
                       {"packets", record.packets},
                       {"hit", or_null(impacts[i].hit)}});
  }
  return records;
}

/// A check that breaks down on a history costs only its own verdict.
Finding judge_alone(const std::function<Finding()>& judge) {
  try {
    return judge();
  } catch (const std::exception& problem) {
    return {Verdict::unknown, fmt::format("the check broke down on this history ({})", problem.what())};
  }
}

/// The members of a failed check's entry that explain it. A diagnosis that breaks down costs only itself.
Json explanation(const Scenario& scenario, const History& history, const Check& check,
                 const Finding& finding) {
  try {
    const Facts facts = check.explain(
        {scenario, history, Settings(scenario.pools.front(), scenario.engine(), history), finding.limit},
        finding);
    return diagnosis_of(facts, scenario, history);
  } catch (const std::exception& problem) {
    return {{"diagnosis", fmt::format("The diagnosis broke down on this history ({}).", problem.what())}};
  }
}

}  // namespace

Json judge_run(const Scenario& scenario, const History& history) {
  const std::string& pool = scenario.pools.front().name;
  const Names must_fail = scenario.expect_fail.contains(pool) ? scenario.expect_fail.at(pool) : Names();
  const std::vector<Impact> impacts = impacts_of_faults(scenario, history);
  const auto distrust = reason_to_distrust(scenario, history, impacts);
  const bool is_program = scenario.pools.front().is_program();
  Verdict verdict = Verdict::pass;
  bool as_expected = true;
  std::optional<Duration> recovery;
  Json checks = Json::array();
  for (const CheckSpec& spec : scenario.checks) {
    const auto check = make_check(is_program ? as_for_program(spec, scenario) : spec, scenario);
    const Finding finding = distrust ? Finding{Verdict::unknown, *distrust} : judge_alone([&] {
      recovery = std::max(recovery, check->recovery(history));
      return is_program ? judge_program(spec, scenario, history, impacts) : check->judge(history);
    });
    const Verdict expected = contains(must_fail, spec.name) ? Verdict::fail : Verdict::pass;
    verdict = std::max(verdict, finding.verdict);
    as_expected = as_expected && finding.verdict == expected;
    checks.push_back({{"name", spec.name},
                      {"kind", spec.kind->name},
                      {"verdict", name_of(finding.verdict)},
                      {"expected", name_of(expected)},
                      {"message", finding.message}});
    for (const auto& [key, value] : finding.details) checks.back()[key] = value;
    if (finding.call != nullptr) checks.back()["call"] = finding.call->id;
    if (finding.verdict == Verdict::fail)
      checks.back().update(explanation(scenario, history, *check, finding));
  }

  Duration longest_stall{};
  for (const Stall& stall : history.stalls.all())
    longest_stall = std::max(longest_stall, stall.to - stall.from);
  Json environment = history.start.is_null() ? Json::object() : history.start;
  for (const char* key : {"t", "event", "version", "scenario", "pool", "clock", "seed"})
    environment.erase(key);
  Json result{{"version", 1},
              {"scenario", scenario.name},
              {"pool", pool},
              {"clock", scenario.clock},
              {"seed", scenario.seed},
              {"verdict", name_of(verdict)},
              {"as_expected", as_expected},
              {"not_judged", or_null(distrust)},
              {"notes", notes_on(scenario, history, impacts)},
              {"elapsed_s", to_seconds(history.elapsed)},
              {"wall_s", nullptr},
              {"recovery_s", seconds_or_null(recovery)},
              {"peak_connections", history.peak_connections},
              {"checks", checks},
              {"workloads", workload_statistics(scenario, history)},
              {"faults", fault_records(scenario, history, impacts)},
              {"longest_stall_s", to_seconds(longest_stall)}};
  if (scenario.source.find("postpone")) result["postponed_s"] = to_seconds(scenario.postponed);
  if (is_program) {
    const auto& exit = history.driver_exit;
    result["exit"] =
        exit ? Json{{"status", or_null(exit->status)}, {"how", exit->how}, {"at_s", to_seconds(exit->at)}}
             : Json();
    if (exit && exit->signal) result["exit"]["signal"] = *exit->signal;
    result["waits"] = longest_waits(history);
    for (const TestSpan& test : history.tests) {
      result["tests"].push_back({{"name", test.name},
                                 {"start_s", to_seconds(test.start)},
                                 {"end_s", to_seconds(test.end.value_or(history.elapsed))}});
    }
  }
  if (!history.on_hang.is_null()) result["on_hang"] = history.on_hang;
  result.update(environment);
  return result;
}

Needs needs_of(const Scenario& scenario) {
  Needs needs;
  for (const CheckSpec& spec : scenario.checks) make_check(spec, scenario)->add_needs(needs);
  return needs;
}

}  // namespace poolchaos
