#include <fmt/format.h>

#include "harness/judge/fault_hits.hpp"

namespace poolchaos {
namespace {

void add_notes_on_opening(const History& history, Names& notes) {
  constexpr Duration kWorthANote = 1s;
  if (!history.opening) return;
  const Opening& opening = *history.opening;
  const Duration length = opening.ended.value_or(history.elapsed) - opening.began;
  if (!opening.ended) {
    notes.push_back(fmt::format("the pool was still opening after {}, when the run ended", describe(length)));
  } else if (opening.failed) {
    notes.push_back(fmt::format("the pool failed to open, after {}", describe(length)));
  } else if (length > kWorthANote && std::ranges::any_of(history.connections, [&](const auto& each) {
               return history.hit_during(each.second, opening.began, *opening.ended) != nullptr;
             })) {
    notes.push_back(fmt::format("the pool met a fault while it opened, and took {}", describe(length)));
  }
}

void add_notes_on_program(const Scenario& scenario, const History& history, Names& notes) {
  const auto& exit = history.driver_exit;
  notes.push_back(
      exit ? fmt::format("the program {} at {}", exit->how, describe(std::max<Duration>(exit->at, 0s)))
           : "the program was still running when the run ended");
  Names unplayed;
  for (const Workload& workload : scenario.workloads) {
    if (!workload.is_http()) unplayed.push_back(workload.name);
  }
  if (!unplayed.empty())
    notes.push_back("a program does not play the scenario's own steps: " + join(unplayed));
  Names held_back;
  for (const Workload& workload : scenario.workloads) {
    if (std::ranges::any_of(workload.actions, &Action::is_held_back)) held_back.push_back(workload.name);
  }
  if (!held_back.empty())
    notes.push_back(fmt::format(
        R"(the app file has no "slow", so a read whose reply was held back stood in: {})", join(held_back)));
  const auto was_not_stored = [](const Call& call) {
    return std::ranges::any_of(call.operations, &Operation::was_not_stored);
  };
  if (const auto lost =
          history.writes_were_verified ? std::ranges::count_if(history.calls.all(), was_not_stored) : 0)
    notes.push_back(fmt::format("{} got the answer of a success for a write that is not stored",
                                counted(lost, "request")));
  if (history.start.contains("turns")) {
    notes.push_back(fmt::format(
        "the wire does not show which of a request's {0} {1}s matters, so the fault aims at each in turn; "
        "this result is for {1} {2}",
        history.start.value("turns", 0), history.start.value("turns_at", ""), scenario.turn));
  }
  if (!scenario.is_judged_by_wire()) return;
  notes.push_back(fmt::format(
      "the calls are waits on the wire, which cannot show who was waiting, or a wait inside the program{}",
      history.wire_was_encrypted ? "; TLS hides SQL errors too" : ""));
}

}  // namespace

Names notes_on(const Scenario& scenario, const History& history, const std::vector<Impact>& impacts) {
  Names notes;
  // A run that broke off may not have counted what its faults hit.
  if (history.was_cut_short()) return notes;
  for (const Impact& impact : impacts) {
    if (!impact.remark.empty()) notes.push_back(impact.remark);
  }
  add_notes_on_opening(history, notes);
  if (scenario.pools.front().is_program()) add_notes_on_program(scenario, history, notes);
  return notes;
}

}  // namespace poolchaos
