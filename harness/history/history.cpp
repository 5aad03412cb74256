#include "harness/history/history.hpp"

#include <algorithm>

#include "harness/history/inference.hpp"

namespace poolchaos {
namespace {

Duration time_at(const Json& event, const char* key) {
  return from_seconds(event.at(key).get<double>());
}

/// When the timer that has just fired began, by the harness's own clock.
std::optional<Duration> timer_start(const Call& call, const Layer& layer, const Json& event) {
  if (layer == "transaction") return call.transaction_start();
  const Operation& operation = call.operations.back();
  if (layer == "acquire" || (layer == "statement" && operation.op != "execute")) return operation.start;
  if (layer == "connect" || layer == "validation") {
    return call.phase ? std::optional(call.phase->second) : std::nullopt;
  }
  // A blocked read or write starts afresh whenever bytes move.
  const Duration began = call.phase ? call.phase->second : operation.start;
  return event.contains("quiet_since_s") ? std::max(began, time_at(event, "quiet_since_s")) : began;
}

ServerSample read_sample(const Json& event, Duration at) {
  ServerSample sample{event.at("server"), time_at(event, "asked_s"), at, event.value("sessions", 0)};
  for (const Json& session : event.at("busy")) {
    sample.busy.push_back({member<int>(session, "connection"), member<long long>(session, "operation"),
                           session.at("running"), session.at("in_transaction")});
  }
  return sample;
}

}  // namespace

std::optional<Duration> Call::transaction_start() const {
  std::map<int, Duration> open;
  for (const Operation& operation : operations) {
    if (operation.op == "begin") open[operation.slot] = operation.start;
    if (operation.op == "release" || operation.op == "abandon") open.erase(operation.slot);
    if (operation.op == "commit" && operation.end && !operation.error) open.erase(operation.slot);
  }
  for (const auto& [slot, start] : open) {
    const auto counted = [since = start](const Firing& firing) {
      return firing.layer == "transaction" && firing.since == since;
    };
    if (std::none_of(fired.begin(), fired.end(), counted)) return start;
  }
  return std::nullopt;
}

Names Call::fired_layers() const {
  Names layers;
  for (const Firing& firing : fired) layers.push_back(firing.layer);
  return layers;
}

void History::add(const Json& event) {
  const std::string kind = event.at("event");
  const Duration at = time_at(event, "t");
  if (!workload_ended_) elapsed = std::max(elapsed, at);
  if (kind == "start" || kind == "end") (kind == "start" ? start : end) = event;
  if (kind == "late")
    stalls.push_back({at - time_at(event, "by_s"), at, workload_ended_ ? "" : event.value("doing", "")});
  if (add_finding(kind, event, at) || workload_ended_) return;

  if (event.contains("fault")) add_fault_event(kind, event, at);
  if (kind == "workload_end") {
    workload_ended_ = true;
    for (const long long id : driver_can("timeouts") ? std::set<long long>() : in_flight_) {
      Call& call = calls.at(id - 1);
      if (!call.operations.empty() && !call.operations.back().end)
        infer_firings(*this, call, at, std::nullopt);
    }
  } else if (kind == "spoilt") {
    spoilt = event.at("message");
  } else if (kind == "wire_gap") {
    wire_is_whole = false;
  } else if (kind == "driver_exited") {
    driver_exit = {at, event.at("succeeded"), event.at("how")};
  } else if (event.contains("call")) {
    add_call_event(kind, event, at);
  } else if (event.contains("connection")) {
    add_connection_event(kind, event, at);
  }
}

bool History::add_finding(const std::string& kind, const Json& event, Duration at) {
  if (kind == "server_sample") {
    samples.push_back(read_sample(event, at));
  } else if (kind == "server_unreachable") {
    unreachable.insert(event.at("server"));
  } else if (kind == "server_writes") {
    audited.insert(event.at("server"));
    for (const Json& row : event.at("tags")) writes[row.at(0)] += row.at(1).get<long long>();
  } else if (kind == "capacity_probe") {
    capacity = {time_at(event, "asked_s"), at, event.at("wanted"), event.at("borrowed"), event.at("in_use"),
                event.value("error", "")};
  } else if (kind == "memory") {
    memory.push_back({at, event.at("bytes")});
  } else {
    return false;
  }
  return true;
}

void History::add_fault_event(const std::string& kind, const Json& event, Duration at) {
  FaultRecord& fault = faults[event.at("fault")];
  if (kind == "fault_installed") {
    fault.installed = at;
  } else if (kind == "fault_healed") {
    fault.healed = at;
  } else if (kind == "fault_failed") {
    fault.problem = event.at("message");
  } else if (kind == "packets_shaped") {
    fault.packets = event.at("packets");
  } else if (kind == "packet_dropped" || kind == "packet_forged" || kind == "connection_held" ||
             kind == "dns") {
    ++fault.packets;
  }
}

void History::add_call_event(const std::string& kind, const Json& event, Duration at) {
  if (kind == "call_start") {
    calls.push_back({.id = event.at("call"), .workload = event.at("workload"), .start = at});
    calls.back().fired_is_known = driver_can("timeouts") || driver_can("layers");
    in_flight_.insert(calls.back().id);
    return;
  }
  Call& call = calls.at(event.at("call").get<size_t>() - 1);
  if (kind == "operation_start") {
    call.operations.push_back({.id = event.at("id"),
                               .op = event.at("op"),
                               .step = event.value("step", ""),
                               .slot = event.value("slot", 0),
                               .in_transaction = event.value("in_transaction", false),
                               .start = at,
                               .tag = event.value("tag", "")});
    if (event.contains("timeout_s")) call.operations.back().timeout = time_at(event, "timeout_s");
    call.phase.reset();
    note_connection(call, event);
  } else if (kind == "call_retry") {
    call.error.reset();
    call.ended_by.reset();
    call.ended_by_is_known = true;
  } else if (kind == "call_end") {
    call.end = at;
    in_flight_.erase(call.id);
  } else if (call.operations.empty()) {
    return;
  } else if (kind == "operation_end") {
    end_operation(call, event, at);
  } else if (kind == "phase") {
    call.phase = {event.at("phase"), at};
    note_connection(call, event);
  } else if (kind == "timeout") {
    const Layer layer = event.at("layer");
    call.fired.push_back({layer, at, timer_start(call, layer, event),
                          layer == "statement" ? call.operations.back().timeout : std::nullopt});
  }
}

void History::note_connection(Call& call, const Json& event) {
  const auto id = member<int>(event, "connection");
  call.operations.back().connection = id;
  if (id) connections[*id].call = call.id;
}

void History::end_operation(Call& call, const Json& event, Duration at) {
  Operation& operation = call.operations.back();
  operation.end = at;
  operation.server = member<std::string>(event, "server");
  if (event.contains("connection")) note_connection(call, event);
  if (event.contains("quiet_since_s")) operation.quiet_since = time_at(event, "quiet_since_s");
  std::optional<Layer> layer;
  if (const auto error = event.find("error"); error != event.end()) {
    operation.error = {member<long long>(*error, "code"), member<std::string>(*error, "sqlstate"),
                       error->value("message", "")};
    layer = member<std::string>(*error, "layer");
  }
  if (!driver_can("timeouts"))
    infer_firings(*this, call, at, contains(kPoolLayers, layer.value_or("")) ? layer : std::nullopt);
  if (operation.connection && (operation.op == "acquire" || operation.op == "release")) {
    Connection& connection = connections[*operation.connection];
    if (!connection.closed && connection.call == call.id)
      connection.is_lent = operation.op == "acquire" && !operation.error;
  }
  // The caller gets the first error, and not those of cleaning up after it.
  if (operation.error && !call.error) fail_call(call, layer, at);
}

void History::fail_call(Call& call, const std::optional<Layer>& layer, Duration at) {
  const Operation& operation = call.operations.back();
  call.error = operation.error;
  if (layer && layer != "unknown") {
    call.ended_by = layer;
    if (layer == "server") call.fired.push_back({"server", at});
    return;
  }
  const bool kernel_just_gave_up =
      !call.fired.empty() && call.fired.back().layer == "os" && at - call.fired.back().at < kLeastTolerance;
  if (operation.connection ? connections[*operation.connection].closed_how == "kernel_gave_up"
                           : kernel_just_gave_up && call.fired_is_known) {
    call.ended_by = "os";
    // The kernel may have given up on the connection while it was still idle in the pool.
    if (!contains(call.fired_layers(), "os")) call.fired.push_back({"os", at});
  } else if (layer || !wire_is_whole || !(driver_can("timeouts") || driver_can("layers")) ||
             (!operation.connection && !call.fired_is_known)) {
    call.fired_is_known = call.ended_by_is_known = false;
  }
}

void History::add_connection_event(const std::string& kind, const Json& event, Duration at) {
  const int id = event.at("connection");
  Connection& connection = connections[id];
  if (kind == "connection_attempt") {
    connection.server = event.at("server");
    connection.attempted = at;
  } else if (kind == "connection_opened") {
    connection.opened = at;
    peak_connections = std::max(peak_connections, ++open_connections_);
  } else if (kind == "connection_closed") {
    connection.closed = at;
    connection.closed_how = event.at("how");
    if (event.contains("awaited_since_s")) connection.awaited_since = time_at(event, "awaited_since_s");
    if (connection.opened) --open_connections_;
    if (connection.closed_how == "kernel_gave_up") note_kernel_gave_up(id, at);
  } else if (kind == "connection_still_open") {
    connection.last_progress = time_at(event, "quiet_since_s");
  } else if (kind == "connection_discarded") {
    connection.discarded = at;
  } else if (kind == "retransmission" && event.at("from") == "client") {
    ++connection.retransmissions;
  } else if (kind == "keepalive_probe" && event.at("from") == "client") {
    ++connection.keepalive_probes;
  }
}

void History::note_kernel_gave_up(int id, Duration at) {
  if (!driver_can("ports")) {
    for (const long long waiting : in_flight_) calls.at(waiting - 1).fired_is_known = false;
    return;
  }
  const Connection& connection = connections[id];
  if (!connection.call || !in_flight_.contains(*connection.call)) return;
  Call& call = calls.at(*connection.call - 1);
  const auto last_use = std::find_if(call.operations.rbegin(), call.operations.rend(),
                                     [&](const Operation& operation) { return operation.connection == id; });
  const bool let_go = last_use == call.operations.rend() || (last_use->op == "release" && last_use->end) ||
                      last_use->op == "abandon" || (last_use->op == "acquire" && last_use->error);
  if (!let_go) call.fired.push_back({"os", at});
}

Duration History::stalled(Duration from, Duration to) const {
  // Stalls are in order of their ends, and one stall is noticed by every timer that it held up.
  auto stall =
      std::partition_point(stalls.begin(), stalls.end(), [&](const Stall& each) { return each.to <= from; });
  Duration total{};
  for (Duration counted_to = from; stall != stalls.end() && counted_to < to; ++stall) {
    const Duration begins = std::max(stall->from, counted_to);
    const Duration ends = std::min(stall->to, to);
    if (ends <= begins) continue;
    total += ends - begins;
    counted_to = ends;
  }
  return total;
}

std::optional<Duration> History::timeout(const Layer& layer) const {
  const auto pointer = Json::json_pointer("/effective/timeouts") / layer;
  if (!start.contains(pointer) || !start.at(pointer).is_number()) return std::nullopt;
  return from_seconds(start.at(pointer).get<double>() / 1000);
}

bool History::driver_can(std::string_view capability) const {
  static const Json::json_pointer kCapabilities("/driver/capabilities");
  if (!start.contains(kCapabilities)) return false;
  const Json& capabilities = start.at(kCapabilities);
  return std::find(capabilities.begin(), capabilities.end(), capability) != capabilities.end();
}

}  // namespace poolchaos
