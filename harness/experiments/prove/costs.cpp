#include "harness/experiments/prove/costs.hpp"

namespace poolchaos {
namespace {

/// The pool has opened its first connections by then.
constexpr Duration kSettled = 10s;
constexpr Duration kMeasuredFor = 1h;
constexpr Duration kLongStatement = 10min;

Json light_work(const Failure& failure, const Json& pool) {
  const Duration quiet_until = kSettled + kMeasuredFor;
  Json trial = failure.with(pool);
  for (const char* key : {"faults", "postpone"}) trial.erase(key);
  trial["clock"] = "warp";
  trial["duration"] = written(quiet_until + kLongStatement + 1min);
  trial["workload"] = {
      {{"name", "reads"}, {"every", "1m"}, {"until", written(quiet_until)}, {"steps", {"read"}}},
      // So that the long statement does not draw a connection that died while it was idle.
      {{"name", "waking"},
       {"at", written(quiet_until)},
       {"every", "100ms"},
       {"until", written(quiet_until + 1s)},
       {"steps", {"read"}}},
      {{"name", "long"},
       {"at", written(quiet_until + 1s)},
       {"steps", {{{"slow", written(kLongStatement)}}}}}};
  trial["checks"] = {{{"kind", "succeeds"}, {"workload", "reads"}}};
  return trial;
}

Json costs_in(const RunReport& run) {
  const History history = load_history(run.folder / "history.jsonl");
  const Json& statement = run.result.at("workloads").at("long").at("slowest");
  return {{"connections_per_hour", std::distance(history.attempts.lower_bound(kSettled),
                                                 history.attempts.lower_bound(kSettled + kMeasuredFor))},
          {"failed_reads", run.result.at("workloads").at("reads").at("errors")},
          {"longest_statement_s", statement.at("duration_s")},
          {"statement_was_cut", statement.at("outcome") != "ok"}};
}

}  // namespace

Json measure_costs(const Failure& failure, const Json& fixed_pool, Trials& trials) {
  if (failure.scenario().first_server(ServerSpec::Kind::external) != nullptr)
    return {{"not_measured", "an external server lives in real time"}};
  const Json scenarios{{"before", light_work(failure, failure.pool())},
                       {"after", light_work(failure, fixed_pool)}};
  trials.make({scenarios.begin(), scenarios.end()});
  Json costs;
  for (const auto& [when, scenario] : scenarios.items()) {
    const RunReport& run = trials.of(scenario);
    if (run.result.is_null() || !run.result.at("not_judged").is_null())
      return {{"not_measured", why_not_passed(run)}};
    costs[when] = costs_in(run);
  }
  return costs;
}

}  // namespace poolchaos
