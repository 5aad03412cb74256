
#include "harness/judge/diagnosis/wording.hpp"
#include "harness/subjects/program/program_evidence.hpp"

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

Diagnosis ProgramEvidence::explain(const Check& check, const Inquiry& inquiry, const Finding& failure,
                                   const std::vector<Impact>& impacts) const {
  const Scenario& scenario = inquiry.scenario;
  const History& history = inquiry.history;
  Facts facts = check.explain(inquiry, failure);
  const auto& exit = history.driver_exit;
  const bool died = has_died(scenario, history);
  if (!died && (!exit || exit->succeeded)) return diagnosis_of(facts, scenario, history);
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
  Diagnosis diagnosis = diagnosis_of(facts, scenario, history);
  diagnosis.text += exit->output.empty()
                        ? " It had printed nothing."
                        : " Its last lines of output were:" + last_lines(exit->output, SIZE_MAX);
  return diagnosis;
}

}  // namespace poolchaos
