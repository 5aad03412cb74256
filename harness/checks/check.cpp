#include "harness/checks/check.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/checks/evidence.hpp"

namespace poolchaos {

CheckKind bounded_check();
CheckKind succeeds_check();
CheckKind outcome_check();
CheckKind timeout_order_check();
CheckKind served_by_check();
CheckKind recovers_check();
CheckKind cancelled_check();
CheckKind server_connections_check();
CheckKind capacity_check();
CheckKind writes_intact_check();
CheckKind clean_shutdown_check();
CheckKind memory_check();

const std::vector<CheckKind>& check_kinds() {
  static const std::vector<CheckKind> kinds{
      bounded_check(),   succeeds_check(),      outcome_check(),        timeout_order_check(),
      served_by_check(), recovers_check(),      cancelled_check(),      server_connections_check(),
      capacity_check(),  writes_intact_check(), clean_shutdown_check(), memory_check(),
  };
  return kinds;
}

std::unique_ptr<Check> make_check(const CheckSpec& spec, const Scenario& scenario) {
  const auto is_named = [&](const CheckKind& kind) { return kind.name == spec.kind; };
  return std::find_if(check_kinds().begin(), check_kinds().end(), is_named)->make(spec, scenario);
}

Names with_call_selection(Names keys) {
  keys.insert(keys.end(), {"workload", "from", "until"});
  return keys;
}

std::string name_of(Verdict verdict) {
  return verdict == Verdict::pass ? "pass" : verdict == Verdict::fail ? "fail" : "unknown";
}

bool Check::selects(const Call& call) const {
  return (spec_.workload.empty() || call.workload.text() == spec_.workload) &&
         call.start >= spec_.from.value_or(0s) && call.start < spec_.until.value_or(Duration::max());
}

Finding Check::judge_each(const History& history,
                          const std::function<std::optional<Finding>(const Call&)>& judge_call,
                          const std::function<std::string(size_t)>& all_passed) const {
  Finding worst{Verdict::pass};
  size_t judged = 0;
  size_t as_bad = 0;
  for (const Call& call : selected(history)) {
    const auto finding = judge_call(call);
    if (!finding) continue;
    ++judged;
    if (finding->verdict > worst.verdict) {
      worst = {finding->verdict, fmt::format("{} {}", label(call), finding->message), &call};
      as_bad = 0;
    }
    if (finding->verdict == worst.verdict) ++as_bad;
  }
  if (judged == 0) return {Verdict::unknown, "there was no call for this check to judge"};
  if (worst.verdict == Verdict::pass) return {Verdict::pass, all_passed(judged)};
  if (as_bad > 1) worst.message += fmt::format(" (the first of {} such calls, out of {})", as_bad, judged);
  return worst;
}

}  // namespace poolchaos
