#include "harness/subjects/program/program_evidence.hpp"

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

const KnownEvidence kProgramEvidence("program", std::make_shared<ProgramEvidence>());

}  // namespace

CheckSpec ProgramEvidence::applied(CheckSpec spec, const Scenario& scenario) const {
  if (is_about_pool_workload(spec, scenario)) spec.workload.clear();
  return spec;
}

bool ProgramEvidence::shows(Sight sight, const Scenario& /*scenario*/) const {
  return sight == Sight::calls || sight == Sight::errors || sight == Sight::own_calls || sight == Sight::exit;
}

Finding ProgramEvidence::judge(const CheckSpec& spec, const Scenario& scenario, const History& history,
                               const std::vector<Impact>& impacts) const {
  const auto check = make_check(spec, scenario);
  const Sight sight = check->sight();
  if (!shows(sight, scenario))
    return {Verdict::unknown,
            sight == Sight::stored_writes && scenario.app
                ? R"(nothing shows which writes were stored; give a request that has {tag} its "written")"
                : "this check looks inside a pool, which needs a driver and not a program"};
  if ((sight == Sight::own_calls || sight == Sight::statements) && is_about_pool_workload(spec, scenario))
    return {Verdict::unknown, fmt::format("a program does not play workload \"{}\"", spec.workload)};
  const std::string unseen = why_unseen(sight, scenario, history);
  Finding finding = unseen.empty() ? judge_by_callers(applied(spec, scenario), scenario, history)
                                   : Finding{Verdict::unknown, unseen};
  const auto& exit = history.driver_exit;
  const bool has_ended = exit && exit->at < spec.until.value_or(Duration::max());
  const bool died = has_ended && has_died(scenario, history);
  if (finding.verdict != Verdict::fail && died) {
    const std::string story = fmt::format("the program died at {}: it {}", describe(exit->at), exit->how);
    return check->needs_program_alive()
               ? failure_at(exit->at, story)
               : Finding{Verdict::unknown, story + ", so this check was not put to the whole test"};
  }
  if (sight == Sight::errors && finding.verdict != Verdict::fail && has_ended && !exit->succeeded &&
      exit->at >= spec.from.value_or(0s))
    return failure_at(exit->at, fmt::format("the program {} at {}", exit->how, describe(exit->at)));
  // A run that was cut short has reasons of its own not to pass.
  if (finding.verdict != Verdict::pass || history.was_cut_short()) return finding;
  std::string why = why_not_exercised(spec, scenario, history, impacts);
  if (why.empty()) why = why_no_pass(*check, scenario, history);
  return why.empty() ? finding : Finding{Verdict::unknown, why};
}

std::string ProgramEvidence::why_no_pass(const Check& check, const Scenario& /*scenario*/,
                                         const History& history) const {
  return check.sight() == Sight::errors && history.wire_was_encrypted && !history.driver_exit
             ? "TLS hides SQL errors, and the program did not exit to say how it fared; add an http workload"
             : "";
}

void ProgramEvidence::add_notes(const Scenario& /*scenario*/, const History& history, Names& notes) const {
  notes.push_back(fmt::format(
      "the calls are waits on the wire, which cannot show who was waiting, or a wait inside the program{}",
      history.wire_was_encrypted ? "; TLS hides SQL errors too" : ""));
}

void ProgramEvidence::add_to(Result& result, const Scenario& scenario, const History& history) const {
  const auto& exit = history.driver_exit;
  if (exit) result.exit = {exit->status, exit->how, exit->at, exit->signal};
  result.waits = longest_waits(history);
  for (const TestSpan& test : history.tests)
    result.tests.push_back({test.name, test.start, test.end.value_or(history.elapsed)});
  if (history.was_cut_short()) return;
  result.notes.push_back(
      exit ? fmt::format("the program {} at {}", exit->how, describe(std::max<Duration>(exit->at, 0s)))
           : "the program was still running when the run ended");
  Names unplayed;
  for (const Workload& workload : scenario.workloads) {
    if (!workload.is_http()) unplayed.push_back(workload.name);
  }
  if (!unplayed.empty())
    result.notes.push_back("a program does not play the scenario's own steps: " + join(unplayed));
  add_notes(scenario, history, result.notes);
}

}  // namespace poolchaos
