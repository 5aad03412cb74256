// The part of History that follows a program by the wire alone.

#include <algorithm>

#include "harness/history/history.hpp"

namespace poolchaos {

void History::add_exchange(const Event& event) {
  const int connection = static_cast<int>(event.integer("connection"));
  const bool is_connect = event.text("for") == "connect";
  Operation exchange{.start = event.at() - event.time("waited_s"),
                     .connection = connection,
                     .op = is_connect ? "connect" : "query",
                     .step = is_connect ? "" : "read"};
  if (event.text("outcome") != "hung") exchange.end = event.at();
  if (event.has("error")) exchange.error = keep_error(event.json().at("error"));
  if (event.text("outcome") == "ok") exchange.server = Word(connections[connection].server);
  exchanges.push_back(exchange);
}

void History::make_calls_of_exchanges() {
  exchanges.sort_by(&Operation::start);
  if (!start.value("judged_by_wire", false)) return;
  for (const Operation& exchange : exchanges.all()) {
    Call& call = calls.begin_call(std::max<Duration>(exchange.start, 0s), kWireWorkload);
    call.operations = {exchange};
    call.error = exchange.error;
    call.fired_is_known = false;
    call.ended_by_is_known = exchange.error == nullptr;
    if (exchange.end) calls.end_call(call, *exchange.end);
    Connection& connection = connections[*exchange.connection];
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
