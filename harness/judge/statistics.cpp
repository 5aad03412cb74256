#include <algorithm>

#include "harness/judge/checks/standstill.hpp"
#include "harness/judge/judge.hpp"

namespace poolchaos {
namespace {

CallResult call_summary(const History& history, const Call& call) {
  CallResult summary{call.start, history.duration_of(call), std::string(call.outcome()),
                     call.fired_is_known ? call.fired_layers() : Names{"unknown"}};
  if (!call.ended_by.empty()) summary.ended_by = call.ended_by.text();
  if (!call.ended_by_is_known) summary.ended_by = "unknown";
  if (call.error) {
    summary.error = {{"code", or_null(call.error->code)},
                     {"sqlstate", or_null(call.error->sqlstate)},
                     {"message", call.error->message}};
  }
  return summary;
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
  size_t cut_off = 0;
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

WorkloadResult statistics_of(const std::string& name, const History& history, WorkloadTally& tally) {
  const size_t calls = tally.durations.size();
  WorkloadResult result{.name = name,
                        .calls = calls,
                        .ok = calls - tally.errors - tally.hung,
                        .errors = tally.errors,
                        .hung = tally.hung,
                        .cut_off = tally.cut_off};
  if (calls == 0) return result;
  // By nearest rank, so that each figure is the time of a real call.
  const auto percentile = [&](size_t percent) {
    return tally.durations.nth(((calls * percent + 99) / 100) - 1);
  };
  result.p50 = percentile(50);
  result.p99 = percentile(99);
  result.max = percentile(100);
  for (const auto& [server, count] : tally.served_by) result.served_by[server.text()] = count;
  result.slowest = call_summary(history, *tally.slowest);
  return result;
}

}  // namespace

std::vector<WorkloadResult> workload_statistics(const Scenario& scenario, const History& history) {
  std::map<Word, WorkloadTally> tallies;
  for (const Call& call : history.calls.all()) tallies[call.workload].add(call, history.duration_of(call));
  for (const auto& [id, standstill] : standstills(history)) {
    if (standstill == Standstill::cut_off) ++tallies[history.calls.with_id(id).workload].cut_off;
  }
  std::vector<WorkloadResult> statistics;
  for (const Workload& workload : scenario.workloads) {
    if (scenario.subject().plays(workload))
      statistics.push_back(statistics_of(workload.name, history, tallies[Word(workload.name)]));
  }
  if (scenario.subject().calls == SubjectKind::Calls::waits)
    statistics.push_back(statistics_of(kWireWorkload, history, tallies[kWireWorkload]));
  return statistics;
}

}  // namespace poolchaos
