// The check `recovers`.
#include "tests/property/reading.hpp"

namespace poolchaos::property {
namespace {

constexpr double kCountsAsLate = 0.005;

bool is_sql_error(const json& error) {
  const json state = member(error, "sqlstate");
  return state.is_string() && among(state.get<std::string>().substr(0, 2), {"22", "23", "42"});
}

/// Whether the success of `later` shows that the trouble of `troubled` is over.
bool makes_good(const Call& later, const Call& troubled) {
  if (later.outcome != "ok" || later.number <= troubled.number) return false;
  return !any(troubled.operations, [&](const Operation& failed) {
    return failed.attempt == troubled.attempts && !failed.succeeded() &&
           among(failed.step(), {"write", "lock", "fetch", "query"}) &&
           !any(later.operations, [&](const Operation& each) { return each.step() == failed.step(); });
  });
}

}  // namespace

Verdicts Reading::recovers(const json& check) const {
  size_t fault = 0;
  while (record.faults.at(fault).at("name") != check.at("after")) ++fault;
  const bool heals = record.faults[fault].contains("for") || record.faults[fault].at("kind") == "restart";
  const double origin = std::max(0.0, heals ? record.healed(fault) : record.installed(fault));
  if (origin > record.end) return kUnknown;
  const double within = seconds(check, "within");

  std::vector<Call> calls;
  std::vector<Call> troubled;
  for (const Call& call : selected(check)) {
    if (call.start >= record.installed(fault) && is_read_only_error(call.error())) troubled.push_back(call);
    if (call.start >= origin) calls.push_back(call);
  }
  bool undecided = false;
  for (const Call& call : calls) {
    const bool is_late = call.start + kCountsAsLate >= origin + within;
    if (is_late && (call.outcome == "error" || exceeds(call.start, call.end, within))) return kFail;
    if (call.outcome == "error" && !is_sql_error(call.error())) troubled.push_back(call);
    if (call.finished() || ending(call) == Ending::cut_off) continue;
    undecided = undecided || is_late;
    troubled.push_back(call);
  }

  double first_success = kNever;
  for (const Call& call : calls) {
    if (call.outcome == "ok") first_success = std::min(first_success, call.end);
  }
  const bool unmended = any(troubled, [&](const Call& trouble) {
    return !any(calls, [&](const Call& later) { return makes_good(later, trouble); });
  });
  if (first_success == kNever || unmended) return kUnknown;
  if (!exceeds(origin, first_success, within)) return undecided ? kUnknown : kPass;
  // How long a call needs is not in the history.
  const bool under_way = any(
      calls, [&](const Call& call) { return call.start < origin + within && call.end > origin + within; });
  return under_way ? either(kFail, kUnknown) : kUnknown;
}

}  // namespace poolchaos::property
