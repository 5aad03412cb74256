#include "harness/scenario/service/steps.hpp"

namespace poolchaos {
namespace {

using StepKind = Action::Kind;

/// Without the borrowing, which is the program's own. A transaction that writes is one write.
std::vector<Action> steps_of(const Workload& workload) {
  std::vector<Action> steps(workload.actions.begin() + 1, workload.actions.end() - 1);
  for (auto begin = steps.begin(); begin != steps.end(); ++begin) {
    if (begin->kind != StepKind::begin) continue;
    const auto commit = std::ranges::find(begin, steps.end(), StepKind::commit, &Action::kind);
    const auto writes = std::ranges::count(begin, commit, StepKind::write, &Action::kind);
    if (writes == 0 ||
        writes + std::ranges::count(begin, commit, StepKind::read, &Action::kind) != commit - begin - 1)
      break;
    *commit = {StepKind::write};
    begin = steps.erase(begin, commit);
  }
  return steps;
}

bool keeps_target_busy(const App& app, const Scenario& scenario) {
  return app.slow && scenario.target().name == app.database;
}

bool is_read_for_slow(const Action& step, const Workload& workload, const App& app,
                      const Scenario& scenario) {
  return step.kind == StepKind::slow && workload.may_read_for_slow && !keeps_target_busy(app, scenario) &&
         !app.requests_for("read").empty();
}

std::string why_no_request_for(const Action& step, const App& app, const Scenario& scenario) {
  const std::string name = step.kind == StepKind::begin     ? "transaction"
                           : step.kind == StepKind::acquire ? "nested"
                           : step.timeout                   ? "timeout"
                                                            : step.name();
  if (!contains({"read", "write", "slow"}, name))
    return fmt::format(R"(no request can stand for its "{}" step)", name);
  if (name == "slow" && scenario.target().name != app.database)
    return fmt::format(R"(it needs a slow statement, which only dependency "{}" can be given)", app.database);
  const bool has_one = name == "slow" ? app.slow.has_value() : !app.requests_for(name).empty();
  return has_one ? "" : fmt::format(R"(it needs a "{}" request, which the app file lacks)", name);
}

/// Turns "the nth such operation of the workload" into the request that stands for it.
void aim_at_request(Trigger& trigger, const Workload& workload) {
  std::vector<Trigger> in_a_call;
  std::map<std::string, long long> requests;
  bool in_transaction = false;
  bool is_mid_transaction = false;
  for (const Action& action : workload.actions) {
    const bool begins = action.kind == StepKind::begin;
    const std::string request = begins || in_transaction ? "write" : action.name();
    if (!in_transaction) ++requests[request];
    if (action.operation() == trigger.before)
      in_a_call.push_back(
          {.nth = requests[request], .request = request, .is_mid_transaction = is_mid_transaction});
    is_mid_transaction = in_transaction && action.kind != StepKind::commit;
    in_transaction = begins || is_mid_transaction;
  }
  if (in_a_call.empty()) return;
  const auto [calls_before, position] = std::lldiv(trigger.nth - 1, std::ssize(in_a_call));
  const Trigger& aim = in_a_call[position];
  trigger.nth = calls_before * requests[aim.request] + aim.nth;
  trigger.request = aim.request;
  trigger.is_mid_transaction = aim.is_mid_transaction && trigger.before == "query";
}

}  // namespace

bool has_request(const Scenario& scenario, const std::string& step) {
  return std::ranges::any_of(scenario.workloads, [&](const Workload& workload) {
    return std::ranges::count(workload.actions, step, &Action::stands_for) > 0;
  });
}

bool has_slow_request(const Scenario& scenario) {
  return scenario.app && keeps_target_busy(*scenario.app, scenario);
}

Names servers_with_writes(const Scenario& scenario) {
  if (!scenario.app || !scenario.app->has_written()) return scenario.own_among(scenario.target().servers);
  Names servers = scenario.own_server_names();
  std::erase_if(servers, [&](const std::string& server) {
    return std::ranges::none_of(scenario.app->requests, [&](const AppRequest& each) {
      return each.written.contains(scenario.dependency_of(server).name);
    });
  });
  return servers;
}

bool can_verify_writes(const Scenario& scenario) {
  return scenario.app && scenario.app->has_written() && !servers_with_writes(scenario).empty() &&
         (has_request(scenario, "write") ||
          (scenario.app->has_named_requests && has_request(scenario, "read")));
}

std::string why_app_cannot_play(const App& app, const Scenario& scenario) {
  const EngineKind& engine = scenario.engine_kind();
  const bool is_encrypted = scenario.servers.front().tls && engine.is_administered;
  for (const Workload& workload : scenario.workloads) {
    for (const Action& step : workload.is_http() ? std::vector<Action>() : steps_of(workload)) {
      if (is_read_for_slow(step, workload, app, scenario) && !step.timeout && !is_encrypted) continue;
      if (std::string why = why_no_request_for(step, app, scenario); !why.empty()) return why;
    }
  }
  for (const FaultSpec& fault : scenario.faults) {
    if (!fault.on || fault.on->is_on_the_wire || contains({"http", "acquire"}, fault.on->before)) continue;
    if (fault.on->before == "release" || is_encrypted)
      return fmt::format(R"(fault "{}" waits for a pool's {}, which a program does not show{})", fault.name,
                         fault.on->before, fault.on->before == "release" ? "" : " under TLS");
    Trigger trigger = *fault.on;
    aim_at_request(trigger, *scenario.find_workload(trigger.workload));
    if (!engine.protocol().speaks_sql &&
        (trigger.is_mid_transaction || !contains({"query", "commit"}, trigger.before)))
      return fmt::format(R"(fault "{}" needs a transaction, which the wire does not show on {})", fault.name,
                         engine.name);
  }
  const Names& servers = scenario.target().servers;
  const size_t own_servers = scenario.own_among(servers).size();
  if (own_servers > 1 && own_servers < servers.size() && app.setup.empty())
    return R"(the program's own migrations cannot reach each server behind a proxy; give the app file a "setup")";
  return "";
}

void play_through_app(Scenario& scenario) {
  const App& app = *scenario.app;
  if (const std::string why = why_app_cannot_play(app, scenario); !why.empty())
    scenario.source.at("app").fail(why);
  for (FaultSpec& fault : scenario.faults) {
    if (!fault.on) continue;
    if (fault.on->before == "acquire") fault.on->before = "http";
    // Before the request is not before its statement: a pool may test the connection in between.
    fault.on->is_on_the_wire = fault.on->before != "http";
    if (fault.on->is_on_the_wire && fault.on->sql.empty())
      aim_at_request(*fault.on, *scenario.find_workload(fault.on->workload));
  }
  for (Workload& workload : scenario.workloads) {
    if (workload.is_http()) continue;
    workload.actions = steps_of(workload);
    for (Action& step : workload.actions) {
      const bool is_read = is_read_for_slow(step, workload, app, scenario);
      step = {.kind = StepKind::http,
              .length = step.length,
              .requests = step.kind == StepKind::slow && !is_read
                              ? std::vector{*app.slow}
                              : app.requests_for(is_read ? "read" : step.name()),
              .stands_for = step.name(),
              .is_held_back = is_read};
    }
  }
}

}  // namespace poolchaos
