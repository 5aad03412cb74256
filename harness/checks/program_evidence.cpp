#include "harness/checks/program_evidence.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/diagnosis/program_story.hpp"

namespace poolchaos {
namespace {

bool is_about_pool_workload(const CheckSpec& spec, const Scenario& scenario) {
  return std::ranges::any_of(scenario.workloads, [&](const Workload& each) {
    return each.name == spec.workload && !each.is_http();
  });
}

}  // namespace

CheckSpec as_for_program(CheckSpec spec, const Scenario& scenario) {
  if (is_about_pool_workload(spec, scenario)) spec.workload.clear();
  return spec;
}

Finding judge_program(const Check& check, const CheckSpec& spec, const Scenario& scenario,
                      const History& history) {
  if (contains({"timeout_order", "cancelled", "capacity", "writes_intact"}, spec.kind) ||
      (spec.kind == "outcome" && spec.source.find("connection"))) {
    return {Verdict::unknown, "this check looks inside a pool, which needs a driver and not a program"};
  }
  if (spec.kind == "outcome" && is_about_pool_workload(spec, scenario))
    return {Verdict::unknown, fmt::format("a program does not play workload \"{}\"", spec.workload)};
  Finding finding = check.judge(history);
  const auto& exit = history.driver_exit;
  if (spec.kind == "succeeds" && finding.verdict != Verdict::fail && exit && !exit->succeeded &&
      exit->at >= spec.from.value_or(0s) && exit->at < spec.until.value_or(Duration::max())) {
    return {Verdict::fail, fmt::format("the program {} at {}", exit->how, describe(exit->at))};
  }
  if (finding.verdict == Verdict::pass && contains({"succeeds", "recovers"}, spec.kind) &&
      scenario.is_judged_by_wire() && scenario.servers.front().tls && scenario.has_fault("read_only")) {
    return {Verdict::unknown,
            "TLS hides whether the read-only server refused anything; add an http workload"};
  }
  return finding;
}

Json longest_waits(const History& history) {
  constexpr size_t kWaitsListed = 10;
  const auto length = [&](const Operation& each) { return each.end.value_or(history.elapsed) - each.start; };
  std::vector<Operation> longest(std::min(kWaitsListed, history.exchanges.size()));
  std::ranges::partial_sort_copy(history.exchanges.all(), longest, std::greater(), length, length);
  Json waits = Json::array();
  for (const Operation& exchange : longest) {
    if (!waits.empty() && length(exchange) < kLeastTolerance) break;
    waits.push_back({{"connection", *exchange.connection},
                     {"for", exchange.op == "connect" ? "connect" : "answer"},
                     {"start_s", to_seconds(exchange.start)},
                     {"duration_s", to_seconds(length(exchange))},
                     {"outcome", !exchange.end               ? "hung"
                                 : exchange.error != nullptr ? "error"
                                                             : "ok"},
                     {"message", describe_exchange(history, exchange) +
                                     (exchange.error != nullptr ? ", and " + exchange.error->message : "")}});
  }
  return waits;
}

}  // namespace poolchaos
