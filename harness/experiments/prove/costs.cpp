#include "harness/experiments/prove/costs.hpp"

namespace poolchaos {
namespace {

constexpr Duration kLongStatement = 10min;
/// The long statement comes first, so that the run is as long whether or not it is cut.
constexpr Duration kHourBegins = kLongStatement + 30s;
constexpr Duration kHourEnds = kHourBegins + 1h;
constexpr Duration kPeak = 6s;

CostFigures costs_in(const RunReport& run) {
  const History history = load_history(run.folder / "history.jsonl");
  const WorkloadResult& steady = *run.result->workload("steady");
  const WorkloadResult& peak = *run.result->workload("peak");
  const CallResult& statement = run.result->workload("long")->slowest.value();
  long round_trips = 0;
  for (const auto& [id, connection] : history.connections) round_trips += connection.round_trips;
  return {.connections_per_hour = std::distance(history.attempts.lower_bound(kHourBegins),
                                                history.attempts.lower_bound(kHourEnds)),
          .round_trips = round_trips,
          .reads = static_cast<long>(steady.calls + peak.calls),
          .failed_reads = static_cast<long>(steady.errors + peak.errors),
          .longest_statement = statement.duration,
          .statement_was_cut = statement.outcome != "ok"};
}

}  // namespace

CostMeter::CostMeter(const Scenario& scenario, Trials& trials)
    : scenario_(scenario.source.json()),
      first_pool_(scenario.pools.front().file),
      is_external_(scenario.first_server(ServerSpec::Kind::external) != nullptr),
      trials_(trials) {
  for (const char* key : {"faults", "postpone", "on_real_clock", "expect_fail", "on_hang"})
    scenario_.erase(key);
  scenario_["clock"] = "warp";
  scenario_["duration"] = written(kHourEnds + 1min);
  scenario_["workload"] = {
      {{"name", "long"}, {"at", "10s"}, {"steps", {{{"slow", written(kLongStatement)}}}}},
      // A pool that cut that statement lost its connection, and would else meet the peak with none.
      {{"name", "warm-up"}, {"at", written(kHourBegins - 10s)}, {"steps", {"read"}}},
      // Its calls overlap, so that a pool which opens connections on demand has several.
      {{"name", "peak"},
       {"at", written(kHourBegins)},
       {"every", "300ms"},
       {"workers", 3},
       {"until", written(kHourBegins + kPeak)},
       {"steps", {"read", {{"wait", "50ms"}}}}},
      {{"name", "steady"},
       {"at", written(kHourBegins + kPeak)},
       {"every", "10s"},
       {"until", written(kHourEnds)},
       {"steps", {"read"}}}};
  scenario_["checks"] = {{{"kind", "succeeds"}, {"workload", "steady"}}};
}

Json CostMeter::steady_work(Json pool) const {
  Json trial = scenario_;
  pool["name"] = first_pool_.at("name");
  // In one order of keys, so that a pool which its file gives back is not measured again.
  trial["pools"].front() = nlohmann::json(pool);
  return trial;
}

Costs CostMeter::costs_of(const Json& pool) {
  if (is_external_) return {.not_measured = "an external server lives in real time"};
  trials_.make(std::vector<Json>{steady_work(pool), steady_work(first_pool_)});
  const RunReport& before = trials_.of(steady_work(first_pool_));
  const RunReport& after = trials_.of(steady_work(pool));
  if (!before.was_judged()) return {.not_measured = why_not_passed(before), .of = "before"};
  if (!after.was_judged()) return {.not_measured = why_not_passed(after), .of = "after"};
  return {costs_in(before), costs_in(after)};
}

}  // namespace poolchaos
