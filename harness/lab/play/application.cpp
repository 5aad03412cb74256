#include "harness/lab/play/application.hpp"

#include <cstdlib>

#include "harness/lab/play/statements.hpp"

namespace poolchaos {
namespace {

Layer checked_layer(const Json& layer) {
  if (!contains(kPoolLayers, layer.get<std::string>())) {
    throw PartFailed(Driver::kLog, "the driver named a timeout layer {}; the choices are {}", to_text(layer),
                     join(kPoolLayers));
  }
  return layer;
}

}  // namespace

Application::Application(const Scenario& scenario, Lab& lab, Driver& driver, Timeline& timeline,
                         FaultSchedule& faults, ServerWatch& watch)
    : scenario_(scenario), lab_(lab), driver_(driver), timeline_(timeline), faults_(faults), watch_(watch) {
  driver_.on_event([this](const Json& event) { on_event(event); });
}

void Application::pool_opened(const Json& error) {
  open_error_.emplace(error.is_null() ? error : describe_error(error));
  for (ActiveCall* call : std::exchange(awaiting_pool_, {})) end_wait_for_pool(*call);
}

void Application::await_pool(ActiveCall& call) {
  lab_.recorder.record("operation_start", {{"call", call.id}, {"id", 0}, {"op", "open"}});
  open_error_ ? end_wait_for_pool(call) : awaiting_pool_.push_back(&call);
}

void Application::end_wait_for_pool(ActiveCall& call) {
  lab_.recorder.record("operation_end", {{"call", call.id}, {"id", 0}, {"error", *open_error_}});
  call.failed = !is_open();
  advance(call);
}

void Application::require_open_pool() const {
  if (!is_open()) throw Error("the pool is not open");
}

void Application::notify(Json event) {
  require_open_pool();
  event["op"] = "notify";
  send_expecting_success(event, [] {});
}

void Application::shut_down() {
  require_open_pool();
  shutting_down_ = awaiting_exit_ = true;
  send_expecting_success({{"op", "shutdown"}}, [this, began = now()] {
    driver_.expect_exit([this, began](bool succeeded, const std::string& how) {
      awaiting_exit_ = false;
      lab_.recorder.record("driver_exited", {{"succeeded", succeeded}, {"how", how}});
      watch_.follow_exit(began);
    });
  });
}

void Application::send_expecting_success(const Json& request, const Callback& then) {
  driver_.request(request, [operation = request.at("op").get<std::string>(), then](const Json& reply) {
    if (!reply.at("ok"))
      throw PartFailed(Driver::kLog, "the driver refused {}: {}", operation,
                       reply.at("error").value("message", ""));
    then();
  });
}

int Application::connections_in_use() const {
  int count = 0;
  for (const auto& [worker, call] : calls_) {
    if (!call.due || now() < *call.due) count += static_cast<int>(call.held.size());
  }
  return count;
}

std::optional<Instant> Application::oldest_call() const {
  std::optional<Instant> oldest;
  for (const auto& [worker, call] : calls_) oldest = std::min(oldest.value_or(call.began), call.began);
  return oldest;
}

void Application::start() {
  for (size_t position = 0; position < scenario_.workloads.size(); ++position) {
    const Workload& workload = scenario_.workloads[position];
    timeline_.add_calls(workload, position, [this, &workload] { return start_call(workload); });
  }
}

bool Application::start_call(const Workload& workload) {
  if (!shutting_down_) faults_.before_call(workload);
  if (shutting_down_) return false;
  const int worker =
      free_workers_.empty() ? workers_used_++ : free_workers_.extract(free_workers_.begin()).value();
  ActiveCall& call = calls_[worker] = {++last_call_, worker, &workload, now()};
  lab_.recorder.record("call_start", {{"call", call.id}, {"workload", workload.name}});
  advance(call);
  return true;
}

void Application::advance(ActiveCall& call) {
  const std::vector<Action>& actions = call.workload->actions;
  if (stopped_) return;
  if (call.failed) return clean_up(call);
  if (!is_open()) return await_pool(call);
  if (call.next_action == actions.size()) return end(call);
  if (executes_ && actions.size() == 3 && actions[1].operation() == "query" && !actions[1].timeout &&
      !faults_.watches(call.workload->name)) {
    call.next_action = actions.size();
    return send(call, "execute", actions[1]);
  }
  if (actions[call.next_action].kind == Action::Kind::abandon) {
    return call.held.empty() ? end(call)
                             : send(call, "abandon", {Action::Kind::abandon, call.held.rbegin()->first});
  }
  const Action& action = actions[call.next_action++];
  if (action.kind == Action::Kind::wait) return pause(call, action.length);
  send(call, action.operation(), action);
}

/// Rolls back and releases what the call holds, innermost first, and then retries or ends.
void Application::clean_up(ActiveCall& call) {
  if (!call.held.empty()) {
    const auto& [slot, connection] = *call.held.rbegin();
    return send(call, connection.in_transaction ? "rollback" : "release", {Action::Kind::release, slot});
  }
  if (call.attempt == call.workload->attempts) return end(call);
  call = {.id = call.id,
          .worker = call.worker,
          .workload = call.workload,
          .began = call.began,
          .attempt = call.attempt + 1};
  lab_.recorder.record("call_retry", {{"call", call.id}, {"attempt", call.attempt}});
  pause(call, call.workload->backoff);
}

void Application::end(ActiveCall& call) {
  lab_.recorder.record("call_end", {{"call", call.id}, {"outcome", call.failed ? "error" : "ok"}});
  last_call_ended_ = now();
  const int worker = call.worker;
  calls_.erase(worker);
  const auto free_worker = [this, worker] { free_workers_.insert(worker); };
  shuts_down_&& is_open() ? send_expecting_success({{"op", "end_call"}, {"worker", worker}}, free_worker)
                          : free_worker();
}

void Application::pause(ActiveCall& call, Duration length) {
  timeline_.add(now() + length, Timeline::kFirstCallRank, "ending a wait", [this, &call] { advance(call); });
}

void Application::send(ActiveCall& call, const std::string& operation, const Action& action) {
  faults_.before(call.workload->name, operation);
  Json request{{"op", operation}, {"worker", call.worker}, {"slot", action.slot}};
  Json event{{"call", call.id}, {"id", driver_.next_id()}, {"op", operation}};
  if (action.slot != 0) event["slot"] = action.slot;
  if (action.operation() == "query") {
    // A call's attempts share their tags.
    const std::string tag = fmt::format("{}.{}", call.id, &action - call.workload->actions.data());
    const auto number = lab_.engine.has_comments() ? std::optional(driver_.next_id()) : std::nullopt;
    request["sql"] = action.kind == Action::Kind::read && !has_own_servers_ ? lab_.engine.plain_read
                     : action.kind == Action::Kind::query                   ? action.sql
                                                          : sql_for(*lab_.dialect, action, tag, number);
    event["step"] = action.name();
    if (action.kind == Action::Kind::slow) event["length_s"] = to_seconds(action.length);
    if (action.kind == Action::Kind::write) event["tag"] = tag;
  }
  if (action.timeout) {
    request["timeout"] = to_milliseconds(*action.timeout);
    event["timeout_s"] = to_seconds(*action.timeout);
  }
  // Nobody knows how long these should take.
  const bool is_open_ended = action.kind == Action::Kind::lock || action.kind == Action::Kind::query ||
                             action.kind == Action::Kind::fetch;
  call.due = is_open_ended ? Instant::max() : now() + action.length;
  call.flow.reset();
  if (const auto held = call.held.find(action.slot); held != call.held.end()) {
    held->second.in_transaction = held->second.in_transaction || operation == "begin";
    if (held->second.in_transaction) event["in_transaction"] = true;
    event["connection"] = or_null(held->second.id);
    call.flow = held->second.flow;
  }
  lab_.recorder.record("operation_start", std::move(event));
  driver_.request(std::move(request), [this, &call, operation, action](const Json& reply) {
    on_reply(call, operation, action, reply);
  });
}

void Application::on_reply(ActiveCall& call, const std::string& operation, const Action& action,
                           const Json& reply) {
  const bool ok = reply.at("ok");
  const bool was_slow = now() - *std::exchange(call.due, std::nullopt) > kLeastTolerance;
  if (!ok && operation == "abandon")
    throw PartFailed(Driver::kLog, "the driver refused abandon: {}", reply.at("error").value("message", ""));
  lab_.observer.catch_up();
  Json event{{"call", call.id}, {"id", reply.at("id")}};
  if (const auto held = call.held.find(action.slot); held != call.held.end()) {
    if (const TrackedConnection* other = lab_.connection_in(reply);
        other != nullptr && other->id != held->second.id) {
      call.flow = held->second.flow = other->flow;
      held->second.id = other->id;
      event["connection"] = other->id;
    }
  }
  const TrackedConnection* used = operation == "execute" ? lab_.connection_in(reply) : connection_of(call);
  // A pool that does not report its timeouts may have given connections up on the way.
  const bool may_have_closed_any = !gives_ports_ || (!tells_timeouts_ && !call.held.contains(action.slot));
  if (!ok || (may_have_closed_any && was_slow))
    lab_.observer.suspect(may_have_closed_any ? nullptr : used, may_have_closed_any);
  if (operation == "execute" && used != nullptr) event["connection"] = used->id;
  if ((operation == "execute" || operation == "release") && used != nullptr) given_back_.insert(used->id);
  if (!ok) {
    if (used != nullptr)
      event["quiet_since_s"] = std::max(lab_.recorder.seconds(used->quiet_since(now())), 0.0);
    call.failed = true;
    event["error"] = describe_error(reply.at("error"));
  } else if (operation == "acquire") {
    HeldConnection& held = call.held[action.slot];
    if (const TrackedConnection* connection = lab_.connection_in(reply))
      held = {connection->flow, connection->id};
    event["connection"] = or_null(held.id);
    given_back_.erase(held.id.value_or(0));
  } else if (action.kind == Action::Kind::read && !has_own_servers_) {
    if (used != nullptr) event["server"] = lab_.servers[used->flow.server].name();
  } else if (action.kind == Action::Kind::read || action.kind == Action::Kind::write) {
    const size_t number = std::strtoul(member<std::string>(reply, "value").value_or("").c_str(), nullptr, 10);
    if (number >= 1 && number <= lab_.servers.size()) event["server"] = lab_.servers[number - 1].name();
    // Redis answers a transaction's commands only at its end.
    if (number == 0 && !lab_.engine.speaks_sql() && used != nullptr &&
        lab_.servers[used->flow.server].is_own())
      event["server"] = lab_.servers[used->flow.server].name();
  }
  if (operation == "rollback" || (operation == "commit" && ok)) call.held[action.slot].in_transaction = false;
  if (operation == "release" || operation == "abandon") call.held.erase(action.slot);
  lab_.recorder.record("operation_end", std::move(event));
  if ((!ok && operation != "acquire") || operation == "abandon") watch_.follow();
  advance(call);
}

Json Application::describe_error(const Json& error) const {
  Json described{{"code", or_null(member<long long>(error, "code"))},
                 {"sqlstate", or_null(member<std::string>(error, "sqlstate"))},
                 {"message", error.at("message")}};
  if (member<bool>(error, "connecting").value_or(false)) described["connecting"] = true;
  const auto layer = member<std::string>(error, "layer");
  if (layer && layer != "unknown") {
    described["layer"] = checked_layer(*layer);
  } else if (lab_.dialect != nullptr && lab_.dialect->is_server_timeout(described)) {
    described["layer"] = "server";
  } else if (layer) {
    described["layer"] = *layer;
  }
  return described;
}

void Application::on_event(const Json& event) {
  const std::string kind = event.at("event");
  if (kind == "pool") {
    Json counts;
    for (const char* key : {"total", "idle", "waiting"}) counts[key] = or_null(member<long long>(event, key));
    return lab_.recorder.record("pool", std::move(counts));
  }
  lab_.observer.catch_up();
  if (kind == "phase" || kind == "timeout") return on_worker_event(kind, event);
  const TrackedConnection* connection = kind == "discarded" ? lab_.connection_in(event) : nullptr;
  if (connection == nullptr) return;
  lab_.observer.suspect(connection, false);
  lab_.recorder.record("connection_discarded",
                       {{"connection", connection->id}, {"reason", event.value("reason", "")}});
}

void Application::on_worker_event(const std::string& kind, const Json& event) {
  const auto found = calls_.find(event.at("worker"));
  if (found == calls_.end()) return;
  ActiveCall& call = found->second;
  if (kind == "phase") {
    const TrackedConnection* connection = lab_.connection_in(event);
    call.flow = connection != nullptr ? std::optional(connection->flow) : std::nullopt;
    return lab_.recorder.record("phase",
                                {{"call", call.id},
                                 {"phase", event.at("phase").get<std::string>()},
                                 {"connection", connection != nullptr ? Json(connection->id) : Json()}});
  }
  const Layer layer = checked_layer(event.at("layer"));
  Json timeout{{"call", call.id}, {"layer", layer}};
  if (const TrackedConnection* connection = connection_of(call)) {
    timeout["quiet_since_s"] = std::max(lab_.recorder.seconds(connection->quiet_since(now())), 0.0);
  }
  lab_.recorder.record("timeout", std::move(timeout));
  if (layer == "connect" || layer == "validation") lab_.observer.suspect(connection_of(call), false);
  if (layer == "statement" || layer == "transaction") watch_.follow();
}

TrackedConnection* Application::connection_of(const ActiveCall& call) const {
  return call.flow ? lab_.observer.flows().find(*call.flow) : nullptr;
}

}  // namespace poolchaos
