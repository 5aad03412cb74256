#include <algorithm>

#include "harness/judge/program_evidence.hpp"

namespace poolchaos {
namespace {

/// The latest fault that had begun by then and that hit something, and for how long it had.
std::optional<std::pair<size_t, Duration>> last_fault_before(Duration at, const History& history,
                                                             const std::vector<Impact>& impacts) {
  std::optional<std::pair<size_t, Duration>> last;
  for (const auto& [position, record] : history.faults) {
    if (!record.installed || impacts.at(position).hit == false) continue;
    // A fault is recorded once it is in force, which may be after what it caused.
    const Duration since =
        at - (record.installed <= at ? *record.installed : record.due.value_or(*record.installed));
    if (since >= 0s && (!last || since <= last->second)) last = {position, since};
  }
  return last;
}

}  // namespace

bool has_died(const Scenario& scenario, const History& history) {
  const auto& exit = history.driver_exit;
  if (!exit || !scenario.pools.front().is_program() || scenario.is_judged_by_wire()) return false;
  const auto told_it_to = [&](const auto& each) {
    return scenario.faults.at(each.first).does(Effect::stops_application) &&
           each.second.overlaps(exit->at, exit->at);
  };
  const auto expects_it = [&](const CheckSpec& check) {
    return check.kind->name == "exits" && exit->status == check.source.at("status").integer();
  };
  if (std::ranges::any_of(history.faults, told_it_to) || std::ranges::any_of(scenario.checks, expects_it))
    return false;
  // A script may start the service and exit.
  const auto was_not_answered = [](const Call& call) {
    return call.error != nullptr && !call.error->code && !call.failed_operation()->was_not_stored;
  };
  return !exit->succeeded ||
         history.calls.any_during(exit->at - kLeastTolerance, history.elapsed, was_not_answered);
}

bool add_programs_end(Facts& facts, const Finding& failure, const Scenario& scenario, const History& history,
                      const std::vector<Impact>& impacts) {
  const auto& exit = history.driver_exit;
  const bool died = has_died(scenario, history);
  if (!died && (!exit || exit->succeeded)) return false;
  // What merely found it gone needs no story of its own.
  const Call* call = failure.call;
  const bool is_its_consequence = died && call != nullptr && call->error != nullptr && !failure.overrun &&
                                  call->end > exit->at - kLeastTolerance;
  if (is_its_consequence) facts.clear();
  std::erase_if(facts, [](const Fact& each) { return each.kind == &says::kSeeLog; });
  Fact end{.kind = died ? &says::kDied : &says::kExited, .at = exit->at, .subject = exit->how};
  if (const auto last = last_fault_before(exit->at, history, impacts)) {
    end.fault = last->first;
    end.length = last->second;
    end.other =
        fmt::format(", {} after fault {} began", describe(last->second), scenario.faults[last->first].name);
  }
  facts.push_back(end);
  return true;
}

}  // namespace poolchaos
