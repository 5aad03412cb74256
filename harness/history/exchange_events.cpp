// The part of History that follows a program by the wire alone.

#include <algorithm>

#include "harness/history/history.hpp"

namespace poolchaos {

namespace {

/// A client may close one connection just after it begins the next.
bool any_overlap(const History& history) {
  Duration busy_until = Duration::min();
  for (const auto& [attempted, id] : history.attempts) {
    const Duration closed = history.connections.at(id).closed.value_or(history.elapsed);
    if (std::min(busy_until, closed) > attempted + kLeastTolerance) return true;
    busy_until = std::max(busy_until, closed);
  }
  return false;
}

}  // namespace

void History::add_exchange(const Event& event) {
  const int id = static_cast<int>(event.integer("connection"));
  Connection& connection = connections[id];
  const bool is_query = event.text("for") != "connect" && event.text("for") != "cancel";
  Operation exchange{.start = event.at() - event.time("waited_s"),
                     .connection = id,
                     .op = is_query ? "query" : event.text("for"),
                     .step = !is_query            ? ""
                             : event.flag("ping") ? "ping"
                                                  : "read",
                     .may_need_no_answer = event.flag("may_need_no_answer")};
  // A server that got the message and said nothing had nothing to say.
  if (exchange.may_need_no_answer && std::ranges::none_of(connection.hits, [&](const Hit& hit) {
        return hit.kind == Hit::Kind::held || hit.last >= exchange.start;
      }))
    return;
  if (event.text("outcome") != "hung") exchange.end = event.at();
  if (event.has("error")) exchange.error = keep_error(event.json().at("error"));
  if (event.text("outcome") == "ok") exchange.server = Word(connection.server);
  connection.is_cancel = connection.is_cancel || exchange.op == "cancel";
  wire_was_encrypted = wire_was_encrypted || event.flag("encrypted");
  exchanges.push_back(exchange);
}

void History::make_calls_of_exchanges() {
  exchanges.sort_by(&Operation::start);
  had_several_connections = any_overlap(*this);
  if (!start.value("judged_by_wire", false)) return;
  for (const Operation& exchange : exchanges.all()) {
    Connection& connection = connections[*exchange.connection];
    if (connection.is_cancel) continue;
    Call& call = calls.begin_call(std::max<Duration>(exchange.start, 0s), kWireWorkload);
    // A pool opens connections in the background, and a cancel needs one too.
    call.has_a_caller =
        !exchange.may_need_no_answer && !(exchange.op == "connect" && had_several_connections);
    call.operations = {exchange};
    call.error = exchange.error;
    call.fired_is_known = false;
    call.ended_by_is_known = exchange.error == nullptr;
    if (exchange.end) calls.end_call(call, *exchange.end);
    connection.call = call.id;
    if (exchange.error != nullptr && connection.closed == exchange.end &&
        connection.closed_how == "kernel_gave_up") {
      call.fired.push_back({"os", *exchange.end});
      call.ended_by = "os";
      call.ended_by_is_known = true;
    }
  }
}

const Operation* History::longest_exchange(Duration from, Duration to) const {
  const Operation* longest = nullptr;
  Duration most = Duration::min();
  for (const Operation& exchange : exchanges.all()) {
    if (exchange.start > to) break;
    const Duration overlap = std::min(exchange.end.value_or(elapsed), to) - std::max(exchange.start, from);
    if (overlap < 0s || overlap <= most) continue;
    longest = &exchange;
    most = overlap;
  }
  return longest;
}

}  // namespace poolchaos
