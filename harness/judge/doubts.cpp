#include "harness/judge/doubts.hpp"

namespace poolchaos {
namespace {

/// What ends a run, such as a signal to all its processes, may break calls just before the lab hears of it.
constexpr Duration kLastMoments = 1s;

Doubt doubt_about_ending(const History& history) {
  const std::string ending = history.ending();
  return {.reason = ending == "interrupted" ? "the run was interrupted"
                    : ending == "error"     ? "the run broke off: " + history.end.value("message", "")
                                            : "the run was ended early: " + history.end.value("message", ""),
          .since = history.elapsed - kLastMoments,
          .spares_overruns = true};
}

std::optional<Doubt> doubt_about_fault(const FaultSpec& fault, const FaultRecord& record,
                                       const Impact& impact) {
  const std::string failure = fmt::format(R"(fault "{}" failed: {})", fault.name, record.problem);
  if (!record.installed) {
    // Without its failover, a scenario may leave no pool a way out.
    const bool was_a_way_out = fault.kind->is_part_of_failover() || fault.kind->redirects();
    return Doubt{.reason = record.problem.empty()
                               ? fmt::format(R"(fault "{}" was never triggered)", fault.name)
                               : failure,
                 .since = was_a_way_out ? fault.at.value_or(0s) : Duration::max(),
                 .is_an_omission = true};
  }
  if (!record.problem.empty()) return Doubt{failure, *record.installed + fault.heal_after.value_or(0s)};
  if (fault.must_hit == true && impact.hit != true)
    return Doubt{.reason = impact.remark + ", and it has must_hit", .is_an_omission = true};
  return std::nullopt;
}

}  // namespace

bool Doubt::lets_stand(const CheckSpec& check, const Finding& failure) const {
  if (!failure.certain_at || (is_an_omission && check.kind->describes && !failure.overrun)) return false;
  return failure.certain_at < since || (spares_overruns && failure.overrun);
}

std::vector<Doubt> doubts_about(const Scenario& scenario, const History& history,
                                const std::vector<Impact>& impacts) {
  std::vector<Doubt> doubts;
  if (history.was_cut_short()) doubts.push_back(doubt_about_ending(history));
  if (history.ending() == "skipped")
    doubts.push_back({.reason = history.end.value("message", ""), .is_an_omission = true});
  for (size_t i = 0; i < scenario.faults.size(); ++i) {
    const FaultRecord record = history.faults.contains(i) ? history.faults.at(i) : FaultRecord();
    if (const auto doubt = doubt_about_fault(scenario.faults[i], record, impacts[i]))
      doubts.push_back(*doubt);
  }
  if (!history.spoilt.empty()) doubts.push_back({history.spoilt, history.spoilt_at});
  if (!history.unplayed.empty()) doubts.push_back({.reason = history.unplayed, .is_an_omission = true});
  for (const Stall& stall : history.stalls.all()) {
    if (stall.doing.empty() || stall.to - stall.from <= kLeastTolerance) continue;
    doubts.push_back(
        {fmt::format(
             "the harness was {} late in {} at {}; the machine or the server was too slow to judge by",
             describe(stall.to - stall.from), stall.doing.text(), describe(stall.from)),
         stall.from});
    break;
  }
  return doubts;
}

}  // namespace poolchaos
