#include <algorithm>

#include "harness/judge/checks/standstill.hpp"
#include "harness/judge/judge.hpp"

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

/// Exact, in less room: where there are a million calls, nearly all take under 65 ms.
class Durations {
 public:
  void add(Duration each) {
    each.count() <= UINT16_MAX ? short_.push_back(static_cast<uint16_t>(std::max(each, Duration()).count()))
                               : long_.push_back(each.count());
  }
  size_t size() const { return short_.size() + long_.size(); }
  /// In rising order, from 0.
  Duration nth(size_t rank) {
    return rank < short_.size() ? nth_of(short_, rank) : nth_of(long_, rank - short_.size());
  }

 private:
  static Duration nth_of(auto& counts, size_t rank) {
    std::ranges::nth_element(counts, counts.begin() + static_cast<long>(rank));
    return Duration(counts[rank]);
  }

  std::deque<uint16_t> short_;
  std::deque<Duration::rep> long_;
};

struct WorkloadTally {
  size_t errors = 0;
  size_t hung = 0;
  std::map<Word, size_t> served_by;
  Durations durations;
  const Call* slowest = nullptr;
  Duration longest = Duration::min();

  void add(const Call& call, Duration duration) {
    if (!call.end) ++hung;
    if (call.end && call.error != nullptr) ++errors;
    for (const Operation& operation : call.operations) {
      if (!operation.server.empty()) ++served_by[operation.server];
    }
    durations.add(duration);
    if (duration > longest) std::tie(slowest, longest) = std::pair(&call, duration);
  }
};

Json statistics_of(const History& history, WorkloadTally& tally) {
  auto& durations = tally.durations;
  // By nearest rank, so that each figure is the time of a real call.
  const auto percentile = [&](size_t percent) {
    if (durations.size() == 0) return Json();
    return Json(to_seconds(durations.nth(((durations.size() * percent + 99) / 100) - 1)));
  };
  std::map<std::string, size_t> served_by;
  for (const auto& [server, count] : tally.served_by) served_by[server.text()] = count;
  return {{"calls", durations.size()},
          {"ok", durations.size() - tally.errors - tally.hung},
          {"errors", tally.errors},
          {"hung", tally.hung},
          {"p50_s", percentile(50)},
          {"p99_s", percentile(99)},
          {"max_s", percentile(100)},
          {"served_by", served_by},
          {"slowest", tally.slowest == nullptr ? Json() : call_summary(history, *tally.slowest)}};
}

}  // namespace

Json workload_statistics(const Scenario& scenario, const History& history) {
  std::map<Word, WorkloadTally> tallies;
  for (const Call& call : history.calls.all()) tallies[call.workload].add(call, history.duration_of(call));
  Json statistics = Json::object();
  for (const Workload& workload : scenario.workloads) {
    if (scenario.pools.front().is_program() && !workload.is_http()) continue;
    statistics[workload.name] = statistics_of(history, tallies[Word(workload.name)]);
  }
  if (scenario.is_judged_by_wire())
    statistics[kWireWorkload] = statistics_of(history, tallies[kWireWorkload]);
  for (const auto& [id, standstill] : standstills(history)) {
    if (standstill != Standstill::cut_off) continue;
    Json& workload = statistics[history.calls.with_id(id).workload.text()];
    workload["cut_off"] = workload.value("cut_off", 0) + 1;
  }
  return statistics;
}

}  // namespace poolchaos
