#include "harness/checks/statistics.hpp"

#include <algorithm>

namespace poolchaos {
namespace {

Json call_summary(const History& history, const Call& call) {
  Json error;
  if (call.error) {
    error = {{"code", or_null(call.error->code)},
             {"sqlstate", or_null(call.error->sqlstate)},
             {"message", call.error->message}};
  }

  return {{"start_s", to_seconds(call.start)},
          {"duration_s", to_seconds(history.duration_of(call))},
          {"outcome", call.outcome()},
          {"fired", call.fired_is_known ? call.fired_layers() : Names{"unknown"}},
          {"ended_by", call.ended_by_is_known ? call.ended_by.empty() ? Json() : Json(call.ended_by.text())
                                              : Json("unknown")},
          {"error", error}};
}

Json statistics_of(const History& history, std::vector<const Call*> calls) {
  std::map<std::string_view, size_t> outcomes;
  std::map<std::string, size_t> served_by;
  for (const Call* call : calls) {
    ++outcomes[call->outcome()];
    for (const Operation& operation : call->operations) {
      if (!operation.server.empty()) ++served_by[operation.server.text()];
    }
  }
  // By nearest rank, so that each figure is the time of a real call.
  const auto ranked = [&](size_t percent) {
    const auto nth = calls.begin() + static_cast<long>((calls.size() * percent + 99) / 100 - 1);
    std::ranges::nth_element(calls, nth, {}, [&](const Call* call) { return history.duration_of(*call); });
    return *nth;
  };
  const auto percentile = [&](size_t percent) {
    return calls.empty() ? Json() : Json(to_seconds(history.duration_of(*ranked(percent))));
  };
  return {{"calls", calls.size()},
          {"ok", outcomes["ok"]},
          {"errors", outcomes["error"]},
          {"hung", outcomes["hung"]},
          {"p50_s", percentile(50)},
          {"p99_s", percentile(99)},
          {"max_s", percentile(100)},
          {"served_by", served_by},
          {"slowest", calls.empty() ? Json() : call_summary(history, *ranked(100))}};
}

}  // namespace

Json workload_statistics(const Scenario& scenario, const History& history) {
  std::map<std::string, std::vector<const Call*>> calls;
  for (const Call& call : history.calls) calls[call.workload.text()].push_back(&call);
  Json statistics = Json::object();
  for (const Workload& workload : scenario.workloads) {
    if (scenario.pools.front().is_program() && !workload.is_http()) continue;
    statistics[workload.name] = statistics_of(history, calls[workload.name]);
  }
  if (scenario.is_judged_by_wire()) statistics[kWireWorkload] = statistics_of(history, calls[kWireWorkload]);
  return statistics;
}

}  // namespace poolchaos
