#include "harness/experiments/prove/costs.hpp"

namespace poolchaos {
namespace {

constexpr Duration kLongStatement = 10min;
/// The long statement comes first, so that the run is as long whether or not it is cut.
constexpr Duration kHourBegins = kLongStatement + 30s;
constexpr Duration kHourEnds = kHourBegins + 1h;
constexpr Duration kPeak = 20s;

Json costs_in(const RunReport& run) {
  const History history = load_history(run.folder / "history.jsonl");
  const Json& workloads = run.result.at("workloads");
  const auto of_reads = [&](const char* count) {
    return workloads.at("steady").value(count, 0) + workloads.at("peak").value(count, 0);
  };
  long long round_trips = 0;
  for (const auto& [id, connection] : history.connections) round_trips += connection.round_trips;
  const Json& statement = workloads.at("long").at("slowest");
  return {{"connections_per_hour",
           std::distance(history.attempts.lower_bound(kHourBegins), history.attempts.lower_bound(kHourEnds))},
          {"round_trips", round_trips},
          {"reads", of_reads("calls")},
          {"failed_reads", of_reads("errors")},
          {"longest_statement_s", statement.at("duration_s")},
          {"statement_was_cut", statement.at("outcome") != "ok"}};
}

std::string obstacle_in(const Scenario& scenario) {
  return scenario.first_server(ServerSpec::Kind::external) != nullptr
             ? "an external server lives in real time"
             : "";
}

}  // namespace

CostMeter::CostMeter(const Scenario& scenario, Trials& trials)
    : scenario_(scenario.source.json()),
      first_pool_(scenario.pools.front().file),
      obstacle_(obstacle_in(scenario)),
      trials_(trials) {
  for (const char* key : {"faults", "postpone", "expect_fail", "on_hang"}) scenario_.erase(key);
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
  trial["pools"].front() = pool;
  return trial;
}

Json CostMeter::costs_of(const Json& pool) {
  if (!obstacle_.empty()) return {{"not_measured", obstacle_}};
  trials_.make(std::vector<Json>{steady_work(first_pool_), steady_work(pool)});
  const Json pools{{"before", first_pool_}, {"after", pool}};
  Json costs;
  for (const auto& [when, each] : pools.items()) {
    const RunReport& run = trials_.of(steady_work(each));
    if (run.result.is_null() || !run.result.at("not_judged").is_null())
      return {{"not_measured", why_not_passed(run)}, {"of", when}};
    costs[when] = costs_in(run);
  }
  return costs;
}

}  // namespace poolchaos
