#include "harness/scenario/app.hpp"

#include <algorithm>

#include "harness/scenario/types.hpp"

namespace poolchaos {
namespace {

using StepKind = Action::Kind;

/// What a write's request has where its tag goes.
constexpr const char* kTagPlace = "%7Btag%7D";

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

bool is_read_for_slow(const Action& step, const Workload& workload, const Node& app) {
  return step.kind == StepKind::slow && workload.may_read_for_slow && !app.find("slow") && app.find("read");
}

std::string why_no_request_for(const Action& step, const Node& app) {
  const std::string name = step.kind == StepKind::begin     ? "transaction"
                           : step.kind == StepKind::acquire ? "nested"
                           : step.timeout                   ? "timeout"
                                                            : step.name();
  if (!contains({"read", "write", "slow"}, name))
    return fmt::format(R"(no request can stand for its "{}" step)", name);
  return app.find(name) ? "" : fmt::format(R"(it needs a "{}" request, which the app file lacks)", name);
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

const Keys& app_keys() {
  using namespace types;
  static const Keys keys{{"$schema", left_to_reader(kText.schema)},
                         {"version", kVersion},
                         {"read", http_request_type()},
                         {"write", http_request_type(), "It stores {tag}."},
                         {"slow", http_request_type(), "It runs a statement of {seconds}."},
                         {"written", kText, "SQL that lists the tags that were stored."},
                         {"setup", kText, "In an app file, a file of SQL. In a scenario, the SQL."}};
  return keys;
}

Type app_type() {
  return types::object(app_keys());
}

// A URL may hold no braces, so those two are filled in before it is read.
HttpRequest request_of(const Node& app, const std::string& step, Duration length) {
  const std::string text = replaced(replaced(to_text(app.at(step).json()), "{tag}", kTagPlace), "{seconds}",
                                    fmt::format("{}", to_seconds(length)));
  try {
    return read_http_request(Node(Document::parse(text, app.file())));
  } catch (const BadValue& problem) {
    app.at(step).fail(problem.cause);
  }
}

bool put_tag_into(HttpRequest& request, const std::string& tag) {
  std::vector<std::string*> texts{&request.target, &request.body};
  for (auto& [name, value] : request.headers) texts.push_back(&value);
  bool has_place = false;
  for (std::string* text : texts) {
    has_place |= text->find(kTagPlace) != std::string::npos;
    *text = replaced(*text, kTagPlace, tag);
  }
  for (std::string& text : request.expect.texts) text = replaced(text, kTagPlace, tag);
  for (auto& [name, value] : request.expect.headers) value = replaced(value, kTagPlace, tag);
  return has_place;
}

bool app_has(const Scenario& scenario, const char* key) {
  return scenario.source.json().contains(Json::json_pointer("/app") / key);
}

bool can_verify_writes(const Scenario& scenario) {
  return app_has(scenario, "written") && !scenario.own_server_names().empty() &&
         has_request(scenario, "write");
}

bool has_request(const Scenario& scenario, const std::string& step) {
  return std::ranges::any_of(scenario.workloads, [&](const Workload& workload) {
    return std::ranges::count(workload.actions, step, &Action::stands_for) > 0;
  });
}

Json load_app(const Path& file) {
  const Node app = Node(Document::load(file)).with(app_keys());
  for (const char* step : {"read", "write", "slow"}) {
    if (app.find(step)) request_of(app, step, 1s);
  }
  if (const auto slow = app.find("slow");
      slow && to_text(slow->json()).find("{seconds}") == std::string::npos)
    slow->fail("has no {seconds} in it");
  if (HttpRequest write = app.find("write") ? request_of(app, "write", 0s) : HttpRequest();
      app.find("written") && !put_tag_into(write, ""))
    app.at("written").fail(R"(goes with a "write" that has {tag} in it)");
  Json loaded = app.json();
  loaded.erase("$schema");
  if (const auto setup = app.find("setup")) {
    const Path sql = file.parent_path() / setup->text();
    if (!is_regular_file(sql)) setup->fail("no such file " + sql.string());
    loaded["setup"] = replaced(read_input(sql), "\xEF\xBB\xBF", "");
  }
  return loaded;
}

std::string why_app_cannot_play(const Node& app, const Scenario& scenario) {
  const bool is_encrypted = scenario.servers.front().tls;
  for (const Workload& workload : scenario.workloads) {
    for (const Action& step : workload.is_http() ? std::vector<Action>() : steps_of(workload)) {
      if (is_read_for_slow(step, workload, app) && !step.timeout && !is_encrypted) continue;
      if (std::string why = why_no_request_for(step, app); !why.empty()) return why;
    }
  }
  for (const FaultSpec& fault : scenario.faults) {
    if (!fault.on || fault.on->is_on_the_wire || contains({"http", "acquire"}, fault.on->before)) continue;
    if (fault.on->before == "release" || is_encrypted)
      return fmt::format(R"(fault "{}" waits for a pool's {}, which a program does not show{})", fault.name,
                         fault.on->before, fault.on->before == "release" ? "" : " under TLS");
  }
  const size_t own_servers = scenario.own_server_names().size();
  if (own_servers > 1 && own_servers < scenario.servers.size() && !app.find("setup"))
    return R"(the program's own migrations cannot reach each server behind a proxy; give the app file a "setup")";
  return "";
}

void play_through_app(Scenario& scenario) {
  const Node app = scenario.source.at("app");
  if (const std::string why = why_app_cannot_play(app, scenario); !why.empty()) app.fail(why);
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
      const bool is_read = is_read_for_slow(step, workload, app);
      step = {
          .kind = StepKind::http,
          .length = step.length,
          .http = std::make_shared<HttpRequest>(request_of(app, is_read ? "read" : step.name(), step.length)),
          .stands_for = step.name(),
          .is_held_back = is_read};
    }
  }
  for (ServerSpec& server : scenario.servers) {
    if (const auto setup = app.find("setup"); setup && server.replica_of.empty())
      server.setup.insert(server.setup.begin(), setup->text());
  }
}

}  // namespace poolchaos
