#include "harness/checks/judge.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/checks/evidence.hpp"
#include "harness/checks/program_evidence.hpp"
#include "harness/checks/statistics.hpp"
#include "harness/diagnosis/diagnosis.hpp"

namespace poolchaos {
namespace {

/// Why what ran was not the scenario as written, if it was not. Then no check can be trusted either way.
std::optional<std::string> reason_to_distrust(const Scenario& scenario, const History& history) {
  const std::string ending = history.end.is_null() ? "interrupted" : history.end.at("reason");
  if (ending == "interrupted") return "the run was interrupted";
  if (ending == "error") return "the run broke off: " + history.end.value("message", "");
  for (size_t i = 0; i < scenario.faults.size(); ++i) {
    const std::string& name = scenario.faults[i].name;
    const auto record = history.faults.find(i);
    if (record == history.faults.end()) return fmt::format("fault \"{}\" was never triggered", name);
    if (!record->second.problem.empty())
      return fmt::format("fault \"{}\" failed: {}", name, record->second.problem);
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

Json fault_records(const Scenario& scenario, const History& history) {
  Json records = Json::array();
  for (size_t i = 0; i < scenario.faults.size(); ++i) {
    const FaultRecord record = history.faults.contains(i) ? history.faults.at(i) : FaultRecord();
    records.push_back({{"name", scenario.faults[i].name},
                       {"kind", scenario.faults[i].kind},
                       {"installed_s", seconds_or_null(record.installed)},
                       {"healed_s", seconds_or_null(record.healed)},
                       {"packets", record.packets}});
  }
  return records;
}

}  // namespace

Json judge_run(const Scenario& scenario, const History& history) {
  const std::string& pool = scenario.pools.front().name;
  const Names must_fail = scenario.expect_fail.contains(pool) ? scenario.expect_fail.at(pool) : Names();
  const auto distrust = reason_to_distrust(scenario, history);
  const bool is_program = scenario.pools.front().is_program();
  Verdict verdict = Verdict::pass;
  bool as_expected = true;
  std::optional<Duration> recovery;
  Json checks = Json::array();
  for (const CheckSpec& spec : scenario.checks) {
    const auto check = make_check(is_program ? as_for_program(spec, scenario) : spec, scenario);
    const Finding finding = distrust     ? Finding{Verdict::unknown, *distrust}
                            : is_program ? judge_program(*check, spec, scenario, history)
                                         : check->judge(history);
    const Verdict expected = contains(must_fail, spec.name) ? Verdict::fail : Verdict::pass;
    verdict = std::max(verdict, finding.verdict);
    as_expected = as_expected && finding.verdict == expected;
    if (!distrust) recovery = std::max(recovery, check->recovery(history));
    checks.push_back({{"name", spec.name},
                      {"kind", spec.kind},
                      {"verdict", name_of(finding.verdict)},
                      {"expected", name_of(expected)},
                      {"message", finding.message}});
    if (!finding.details.is_null()) checks.back().update(finding.details);
    if (finding.call != nullptr) checks.back()["call"] = finding.call->id;
    if (finding.verdict == Verdict::fail)
      checks.back()["diagnosis"] = diagnose(scenario, history, spec, finding.call);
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
              {"elapsed_s", to_seconds(history.elapsed)},
              {"wall_s", nullptr},
              {"recovery_s", seconds_or_null(recovery)},
              {"peak_connections", history.peak_connections},
              {"checks", checks},
              {"workloads", workload_statistics(scenario, history)},
              {"faults", fault_records(scenario, history)},
              {"longest_stall_s", to_seconds(longest_stall)}};
  if (is_program) result["waits"] = longest_waits(history);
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
