#include "harness/judge/program_evidence.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace poolchaos {
namespace {

bool is_about_pool_workload(const CheckSpec& spec, const Scenario& scenario) {
  return std::ranges::any_of(scenario.workloads, [&](const Workload& each) {
    return each.name == spec.workload && !each.is_http();
  });
}

/// A finding against a wait that may have kept nobody waiting stands only if the other calls bear it out.
Finding judge_by_callers(CheckSpec spec, const Scenario& scenario, const History& history) {
  Finding finding = make_check(spec, scenario)->judge(history);
  if (finding.verdict != Verdict::fail || finding.call == nullptr || finding.call->has_a_caller)
    return finding;
  spec.only_with_a_caller = true;
  Finding borne_out = make_check(spec, scenario)->judge(history);
  if (borne_out.verdict == Verdict::fail) return borne_out;
  const Operation& exchange = finding.call->operations.front();
  return {Verdict::unknown,
          fmt::format("{}{}, but the wire cannot know {}; add an http workload",
                      describe_exchange(history, exchange),
                      exchange.error != nullptr ? ", and " + exchange.error->message : "",
                      exchange.may_need_no_answer ? "whether that message has an answer"
                                                  : "whether a caller was waiting for it"),
          finding.call};
}

}  // namespace

CheckSpec as_for_program(CheckSpec spec, const Scenario& scenario) {
  if (is_about_pool_workload(spec, scenario)) spec.workload.clear();
  return spec;
}

Finding judge_program(const CheckSpec& spec, const Scenario& scenario, const History& history,
                      const std::vector<Impact>& impacts) {
  const auto check = make_check(spec, scenario);
  const ForProgram applies = check->for_program();
  if (applies == ForProgram::looks_inside)
    return {Verdict::unknown, "this check looks inside a pool, which needs a driver and not a program"};
  if (applies == ForProgram::needs_its_steps && is_about_pool_workload(spec, scenario))
    return {Verdict::unknown, fmt::format("a program does not play workload \"{}\"", spec.workload)};
  Finding finding = judge_by_callers(as_for_program(spec, scenario), scenario, history);
  const auto& exit = history.driver_exit;
  const bool has_ended = exit && exit->at < spec.until.value_or(Duration::max());
  const bool died = has_ended && has_died(scenario, history);
  if (finding.verdict != Verdict::fail && died) {
    const std::string story = fmt::format("the program died at {}: it {}", describe(exit->at), exit->how);
    return check->needs_program_alive()
               ? failure_at(exit->at, story)
               : Finding{Verdict::unknown, story + ", so this check was not put to the whole test"};
  }
  if (applies == ForProgram::counts_errors && finding.verdict != Verdict::fail && has_ended &&
      !exit->succeeded && exit->at >= spec.from.value_or(0s))
    return failure_at(exit->at, fmt::format("the program {} at {}", exit->how, describe(exit->at)));
  // A run that was cut short has reasons of its own not to pass.
  if (finding.verdict != Verdict::pass || history.was_cut_short()) return finding;
  if (const std::string why = why_not_exercised(spec, scenario, history, impacts); !why.empty())
    return {Verdict::unknown, why};
  if (check->counts_successes() && history.start.contains("verifies_writes") &&
      !history.writes_were_verified) {
    return {
        Verdict::unknown,
        history.audited.size() < scenario.own_server_names().size()
            ? R"(a server did not answer the app's "written", so nothing shows that the writes were stored)"
            : R"(the app's "written" lists no tag at all, so nothing shows that the writes were stored)"};
  }
  if (applies == ForProgram::counts_errors && scenario.is_judged_by_wire() && history.wire_was_encrypted &&
      !exit) {
    return {Verdict::unknown,
            "TLS hides SQL errors, and the program did not exit to say how it fared; add an http workload"};
  }
  return finding;
}

std::vector<WaitResult> longest_waits(const History& history) {
  constexpr size_t kWaitsListed = 10;
  // What ended before time zero was the harness's own trying of an app.
  const auto length = [&](const Operation& each) {
    const Duration end = each.end.value_or(history.elapsed);
    return end < 0s ? 0s : end - each.start;
  };
  std::vector<Operation> longest(std::min(kWaitsListed, history.exchanges.size()));
  std::ranges::partial_sort_copy(history.exchanges.all(), longest, std::greater(), length, length);
  std::vector<WaitResult> waits;
  for (const Operation& exchange : longest) {
    if (!waits.empty() && length(exchange) < kLeastTolerance) break;
    waits.push_back({.connection = *exchange.connection,
                     .awaited = exchange.op == "query" ? "answer" : exchange.op.text(),
                     .start = exchange.start,
                     .duration = length(exchange),
                     .outcome = !exchange.end               ? "hung"
                                : exchange.error != nullptr ? "error"
                                                            : "ok",
                     .message = describe_exchange(history, exchange) +
                                (exchange.error != nullptr ? ", and " + exchange.error->message : "")});
  }
  return waits;
}

}  // namespace poolchaos
