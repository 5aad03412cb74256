#include "harness/experiments/search/plot.hpp"

#include <algorithm>

namespace poolchaos {
namespace {

using enum Effect;

/// For a server to start again, after its fault's time is up.
constexpr Duration kSlack = 10s;

bool has(const Plot& plot, Effect effect) {
  return std::ranges::any_of(plot.strikes, [&](const Strike& each) { return each.kind().effect == effect; });
}

bool leaves_a_way(const Strike& strike, const Plot& plot) {
  // Left alive, a primary would wait for ever for the replica that has been promoted.
  if (strike.kind().effect == promotes) {
    const Strike& fate = plot.strikes.front();
    return fate.keys.value("server", "") == kPrimary && !fate.lasts && fate.at < strike.at &&
           (fate.kind().effect == drops || fate.kind().effect == kills_server);
  }
  if (strike.lasts || !strike.kind().can_heal() || strike.kind().redirects()) return true;
  if (strike.keys.value("flows", "") == "existing") return true;
  const auto comes_with = [&](Effect effect) {
    return std::ranges::any_of(plot.strikes, [&](const Strike& other) {
      return other.kind().effect == effect && !other.lasts && other.at >= strike.at;
    });
  };
  // One that waits for new connections must have had them before recovery is due.
  if (strike.keys.contains("count")) return comes_with(ends_sessions);
  return strike.keys.value("server", "") == kPrimary && (comes_with(moves_name) || comes_with(moves_address));
}

/// Whether the server may never hear that a connection was closed, so that no pool could bound its count.
bool strands_sessions(const Strike& strike) {
  const Effect effect = strike.kind().effect;
  return effect == drops || effect == rejects || effect == moves_address || effect == forgets ||
         strike.keys.contains("loss") || strike.keys.contains("direction") ||
         (effect == holds && !strike.lasts);
}

std::string name_of(const Plot& plot, size_t strike) {
  const std::string& kind = plot.strikes[strike].kind().name;
  const auto is_the_same = [&](const Strike& other) { return other.kind().name == kind; };
  return std::ranges::count_if(plot.strikes, is_the_same) == 1 ? kind
                                                               : fmt::format("{}-{}", kind, strike + 1);
}

Json faults_of(const Plot& plot) {
  Json faults = Json::array();
  for (const Strike& strike : plot.strikes) {
    Json fault = strike.keys;
    if (const std::string name = name_of(plot, faults.size()); name != strike.kind().name)
      fault["name"] = name;
    // Those that begin together wait for the same operation, or one would keep the victim from reaching it.
    const Strike& first = plot.strikes.front();
    if (first.keys.contains("on") && strike.at == first.at) fault["on"] = first.keys.at("on");
    if (!fault.contains("on")) fault["at"] = written(strike.at);
    if (strike.lasts) fault["for"] = written(*strike.lasts);
    faults.push_back(fault);
  }
  return faults;
}

Json workload_of(const Work& work, Duration until) {
  Json workload{{"name", work.name}, {"at", written(work.at)}};
  if (work.every && work.at < until)
    workload.update({{"every", written(*work.every)}, {"until", written(until)}});
  if (work.workers > 1) workload["workers"] = work.workers;
  workload["steps"] = work.steps;
  return workload;
}

/// A failure of one often brings the later ones with it.
Json checks_of(const Plot& plot, const Subject& subject) {
  const std::string hang = written(subject.budgets.hang);
  Json checks{{{"kind", "writes_intact"}}, {{"kind", "bounded"}, {"within", hang}}};
  const bool may_lose_writes = has(plot, promotes) && subject.lacks("sync");
  if (may_lose_writes || (!subject.app.is_null() && !subject.app.contains("written"))) checks.erase(0);
  if (has(plot, stops_application)) return checks;
  if (!plot.strikes.empty()) {
    const size_t last = std::ranges::max_element(plot.strikes, {}, &Strike::end) - plot.strikes.begin();
    checks.push_back({{"kind", "recovers"},
                      {"after", name_of(plot, last)},
                      {"within", written(subject.budgets.recovery)}});
  }
  if (subject.max_size || subject.app.contains("slow"))
    checks.push_back({{"kind", "capacity"}, {"within", hang}});
  if (subject.max_size && std::ranges::none_of(plot.strikes, strands_sessions))
    checks.push_back({{"kind", "server_connections"}, {"at_end", *subject.max_size}});
  return checks;
}

/// The one request of the app's that comes nearest to those steps.
Json nearest_request(const Json& steps, const Json& app) {
  const Json first = steps[0].contains("transaction") ? Json("write") : steps[0];
  if (app.contains("slow") && (first.contains("slow") || steps == kHoldBriefly))
    return first.contains("slow") ? first : Json{{"slow", "100ms"}};
  return app.contains("write") && (first == "write" || !app.contains("read")) ? "write" : "read";
}

/// Leaves in a scenario only what requests can play and show.
void fit_to_app(Json& scenario, const Json& app) {
  bool victim_writes = false;
  for (Json& workload : scenario["workload"]) {
    const Json step = nearest_request(workload.at("steps"), app);
    const bool writes = step == "write";
    victim_writes = victim_writes || (writes && workload.at("name") == kVictim);
    workload["steps"] = Json::array({writes ? Json{{"transaction", {"write"}}} : step});
  }
  for (Json& fault : scenario["faults"]) {
    if (!fault.contains("on")) continue;
    const std::string before = fault["on"].at("before");
    const bool is_late = before == "commit" || before == "release" || fault["on"].contains("nth");
    fault["on"] = {{"workload", kVictim},
                   {"before", before == "acquire"        ? before
                              : is_late && victim_writes ? "commit"
                                                         : "query"}};
  }
  scenario["app"] = app;
}

}  // namespace

Duration Plot::calm() const {
  return strikes.empty() ? 0s : std::ranges::max(strikes, {}, &Strike::end).end();
}

bool Plot::is_fair() const {
  const bool has_victim = std::ranges::count(works, kVictim, &Work::name) > 0;
  const auto stops = [](const Strike& strike) { return strike.kind().effect == stops_application; };
  const auto moves = [](const Strike& strike) { return strike.kind().redirects(); };
  return std::ranges::count_if(strikes, moves) <= 1 && std::ranges::count_if(strikes, stops) <= 1 &&
         std::ranges::all_of(strikes, [&](const Strike& strike) {
           // Some pools give up for good if they cannot open, as they are meant to.
           return strike.at > 0s && leaves_a_way(strike, *this) &&
                  (has_victim || !strike.keys.contains("on"));
         });
}

Json scenario_of(const Plot& plot, const Subject& subject, const std::string& only) {
  const Duration recovery = subject.budgets.recovery;
  Duration last_call = plot.calm();
  Json workloads = Json::array();
  for (const Work& work : plot.works) {
    workloads.push_back(workload_of(work, plot.calm()));
    last_call = std::max(last_call, work.at);
  }
  const Duration period = rounded_down(recovery / 6);
  const Duration overdue = plot.calm() + recovery + kSlack;
  if (plot.has_probes) {
    workloads.push_back(
        workload_of({"probe", {"write"}, plot.calm() + period / 2, 1, period}, overdue + period * 2));
    last_call = std::max(last_call, overdue + period * 2);
  }
  if (plot.crowd > 0) {
    workloads.push_back(workload_of({"crowd", kHoldBriefly, overdue, plot.crowd}, 0s));
    last_call = std::max(last_call, overdue);
  }
  Json checks = checks_of(plot, subject);
  std::erase_if(checks.get_ref<Json::array_t&>(),
                [&](const Json& check) { return !only.empty() && check.at("kind") != only; });
  Json scenario{{"version", 1},
                {"name", "drawn"},
                {"description", ""},
                {"clock", "warp"},
                {"seed", plot.seed},
                {"duration",
                 written(std::chrono::ceil<std::chrono::seconds>(last_call + subject.budgets.hang + kSlack))},
                {"servers", {{kPrimary, {{"engine", subject.engine}}}}}};
  if (has(plot, moves_name) || has(plot, moves_address)) {
    scenario["servers"][kStandby] = {{"engine", subject.engine}};
    // Only a synchronous one lets a pool keep every write.
    if (has(plot, promotes))
      scenario["servers"][kStandby].update(
          {{"replica_of", kPrimary}, {"replication", subject.lacks("sync") ? "async" : "sync"}});
    scenario["dns"] = {
        {"to", {kPrimary}},
        {"ttl", written(std::chrono::floor<std::chrono::seconds>(std::min<Duration>(recovery / 12, 5s)))}};
  }
  scenario["pools"][subject.name] = subject.pool;
  scenario["workload"] = workloads;
  scenario["faults"] = faults_of(plot);
  scenario["checks"] = checks;
  if (!subject.app.is_null()) fit_to_app(scenario, subject.app);
  return scenario;
}

}  // namespace poolchaos
