#include <fmt/core.h>

#include <algorithm>

#include "harness/checks/evidence.hpp"

namespace poolchaos {
namespace {

/// Calls succeed again, and keep succeeding, soon after a fault heals, or starts if it never heals.
/// It looks at the calls that start from then on; the ones already in flight are for `bounded` to judge.
class Recovers : public Check {
 public:
  Recovers(const CheckSpec& spec, const Scenario& scenario)
      : Check(spec),
        fault_(scenario.find_fault(spec.source.at("after"))),
        fault_name_(scenario.faults[fault_].name),
        heals_(scenario.faults[fault_].heal_after.has_value()),
        within_(spec.source.at("within").positive_duration()) {}

  std::optional<Duration> recovery(const History& history) const override {
    const Tally tally = count(history);
    if (tally.first_success == nullptr) return std::nullopt;
    return *tally.first_success->end - *origin(history);
  }

  Finding judge(const History& history) const override {
    const auto since = origin(history);
    const std::string event = fmt::format("{} {}", fault_name_, heals_ ? "healed" : "began");
    if (!since) return {Verdict::unknown, "the run ended before " + event};
    const Duration deadline = *since + within_;
    const std::string limit = fmt::format("the limit is {} after {}", describe(within_), event);

    const Tally tally = count(history);
    std::optional<Finding> doubt;
    for (const Call& call : selected(history)) {
      if (call.start < *since) continue;
      const auto finding = judge_call(history, call, deadline);
      if (!finding) continue;
      const Finding told{finding->verdict, fmt::format("{} {}; {}", label(call), finding->message, limit),
                         &call};
      if (told.verdict == Verdict::fail) return told;
      if (!doubt) doubt = told;
    }
    if (doubt) return *doubt;
    if (tally.first_success == nullptr) {
      return {Verdict::unknown,
              fmt::format("no call showed recovery, and none started late enough to rule it out; {}", limit)};
    }

    const Duration recovered = *tally.first_success->end;
    const std::string story =
        fmt::format("calls succeeded again after {}; {}", describe(recovered - *since), limit);
    if (recovered <= deadline) return {Verdict::pass, story};
    if (tally.first_attempt->start + kLeastTolerance > deadline) {
      return {Verdict::unknown, story + ", but no call tried in time; make calls more often"};
    }
    Finding late = timing(took_at_most(history, *since, recovered, within_), story);
    late.call = tally.first_attempt;
    return late;
  }

 private:
  struct Tally {
    /// Of the unbroken run of successes at the end: the first to start, and the first to end.
    const Call* first_attempt = nullptr;
    const Call* first_success = nullptr;
  };

  std::optional<Duration> origin(const History& history) const {
    const auto record = history.faults.find(fault_);
    if (record == history.faults.end()) return std::nullopt;
    const auto at = heals_ ? record->second.healed : record->second.installed;
    return at ? std::optional(std::max<Duration>(*at, 0s)) : std::nullopt;
  }

  Tally count(const History& history) const {
    Tally tally;
    const auto since = origin(history);
    for (const Call& call : selected(history)) {
      if (!since || call.start < *since) continue;
      if (call.outcome() != "ok") {
        tally.first_attempt = tally.first_success = nullptr;
      } else if (tally.first_success == nullptr) {
        tally.first_attempt = tally.first_success = &call;
      } else if (call.end < tally.first_success->end) {
        tally.first_success = &call;
      }
    }
    return tally;
  }

  std::optional<Finding> judge_call(const History& history, const Call& call, Duration deadline) const {
    // A fault and the calls due with it take a moment, so a call due at the deadline may seem to start just
    // before it.
    if (call.start + 5ms < deadline) return std::nullopt;
    if (call.error) return against(history, call, fate(history, call));
    const Verdict in_time = took_at_most(history, call.start, call.end.value_or(history.elapsed), within_);
    if (in_time != Verdict::pass) return timing(in_time, fate(history, call));
    if (!call.end) return Finding{Verdict::unknown, fate(history, call) + " when the run ended"};
    return std::nullopt;
  }

  size_t fault_;
  std::string fault_name_;
  bool heals_;
  Duration within_;
};

}  // namespace

CheckKind recovers_check() {
  return {"recovers", with_call_selection({"after", "within"}), construct_check<Recovers>};
}

}  // namespace poolchaos
