// The part of History that follows calls.

#include <algorithm>
#include <charconv>

#include "harness/base/error.hpp"
#include "harness/history/history.hpp"

namespace poolchaos {
namespace {

/// When the timer that has just fired began, by the harness's own clock.
std::optional<Duration> timer_start(const Call& call, const Layer& layer, const Event& event) {
  if (layer == "transaction") return call.transaction_start();
  const Operation& operation = call.operations.back();
  // A pool that borrows again in the middle of a statement does not say when it began to.
  if (layer == "acquire" && operation.op == "query") return std::nullopt;
  if (layer == "acquire" || (layer == "statement" && operation.op != "execute")) return operation.start;
  if (layer == "connect" || layer == "validation") return call.phase;
  // A blocked read or write starts afresh whenever bytes move, and when a pool tries again after one has
  // timed out.
  Duration since = std::max(call.phase.value_or(operation.start),
                            event.time_if_any("quiet_since_s").value_or(Duration::min()));
  for (const Firing& earlier : call.fired)
    since = earlier.layer == layer ? std::max(since, earlier.at) : since;
  return since;
}

uint32_t short_milliseconds(std::optional<Duration> length) {
  return length ? static_cast<uint32_t>(std::clamp<long long>(to_milliseconds(*length), 0, UINT32_MAX)) : 0;
}

Operation read_operation(const Event& event) {
  return {.start = event.at(),
          .id = static_cast<int>(event.integer("id")),
          .tag = parse_tag(event.text("tag")).second,
          .timeout_ms = short_milliseconds(event.time_if_any("timeout_s")),
          .planned_ms = short_milliseconds(event.time_if_any("length_s")),
          .op = event.text("op"),
          .step = event.text("step"),
          .slot = static_cast<int16_t>(event.integer_if_any("slot").value_or(0)),
          .in_transaction = event.flag("in_transaction")};
}

}  // namespace

WriteTag parse_tag(std::string_view text) {
  WriteTag tag;
  const char* stop = std::from_chars(text.begin(), text.end(), tag.first).ptr;
  if (stop != text.end()) std::from_chars(stop + 1, text.end(), tag.second);
  return tag;
}

void History::add_call_event(const Event& event) {
  const long long id = event.integer("call");
  if (id < 1 || id > std::ssize(calls) + (event.is("call_start") ? 1 : 0) ||
      (event.is("call_start") && id <= std::ssize(calls))) {
    throw Error("call {} is out of order", id);
  }
  if (event.is("call_start")) {
    calls.begin_call(event.at(), event.text("workload")).fired_is_known = has_layers_;
    return;
  }
  Call& call = calls.edit(id);
  if (event.is("operation_start")) {
    constexpr size_t kOfTheShortestCall = 3;
    call.operations.reserve(kOfTheShortestCall);
    call.operations.push_back(read_operation(event));
    if (event.has("request")) call.request = event.text("request");
    count_borrower(call.operations.back(), 1, event.at());
    // Until the pool is open, nothing is known of its timers.
    if (call.operations.back().op == "open") call.fired_is_known = false;
    call.phase.reset();
    note_connection(call, event);
  } else if (event.is("call_retry")) {
    ++call.attempts;
    call.attempt_begins = static_cast<int>(call.operations.size());
    call.error = nullptr;
    call.ended_by = {};
    call.ended_by_is_known = true;
  } else if (event.is("call_end")) {
    calls.end_call(call, event.at());
  } else if (call.operations.empty()) {
    return;
  } else if (event.is("operation_end")) {
    end_operation(call, event);
  } else if (event.is("phase")) {
    call.phase = event.at();
    note_connection(call, event);
    phases.push_back({event.at(), call.id, call.operations.back().connection.value_or(0),
                      event.text("phase") == "connect"});
  } else if (event.is("timeout")) {
    const Layer layer(event.text("layer"));
    call.fired.push_back({Word(layer), event.at(), timer_start(call, layer, event),
                          layer == "statement" ? call.operations.back().timeout() : std::nullopt});
  }
}

void History::count_borrower(const Operation& operation, int change, Duration at) {
  if (has_timeouts_ || (operation.op != "acquire" && operation.op != "execute")) return;
  borrowers_.push_back({at, (borrowers_.size() > 0 ? borrowers_.back().second : 0) + change});
}

/// Takes an operation that has just ended on a known connection.
void History::note_use(const Call& call, Operation& operation) {
  Connection& connection = connections[*operation.connection];
  if (operation.op == "execute" && connection.last_used > operation.start)
    operation.queued_ms = short_milliseconds(*connection.last_used - operation.start);
  connection.last_used = operation.end;
  if ((operation.op == "acquire" || operation.op == "release") && !connection.closed &&
      connection.call == call.id)
    connection.is_lent = operation.op == "acquire" && !operation.error;
  if (operation.error != nullptr) return;
  // A blocking command may be answered before its deadline.
  const Duration ran_for = std::min(operation.planned(), *operation.end - operation.start);
  if (!connection.logged_in_by) connection.logged_in_by = *operation.end - ran_for;
  if (!operation.step.empty()) connection.alive_until = operation.start + ran_for;
}

void History::note_connection(Call& call, const Event& event) {
  const auto id = event.integer_if_any("connection");
  call.operations.back().connection = id;
  if (id) connections[*id].call = call.id;
}

const CallError* History::keep_error(const Json& error) {
  return &*errors_
               ->insert({member<long long>(error, "code"), member<std::string>(error, "sqlstate"),
                         error.value("message", "")})
               .first;
}

void History::end_operation(Call& call, const Event& event) {
  Operation& operation = call.operations.back();
  operation.end = event.at();
  operation.server = event.text("server");
  if (event.has("connection")) note_connection(call, event);
  if (event.has("no_value")) ++answers_without_value;
  if (event.has("wrong")) {
    add_wrong_answer({event.at(), call.id, event.text("wrong"), event.integer_if_any("owner"),
                      std::string(event.text("detail")), operation.connection});
  }
  std::optional<Layer> layer;
  if (event.has("error")) {
    const Json error = event.json().at("error");
    operation.error = keep_error(error);
    operation.failed_connecting = error.value("connecting", false);
    layer = member<std::string>(error, "layer");
  }
  count_borrower(operation, -1, event.at());
  if (!has_timeouts_) {
    infer_firings(*this, call, event.at(), contains(kPoolLayers, layer.value_or("")) ? layer : std::nullopt,
                  event.time_if_any("quiet_since_s"));
  }
  if (operation.connection) note_use(call, operation);
  // The caller gets the first error, and not those of cleaning up after it.
  if (operation.error && !call.error) fail_call(call, layer, event.at());
}

void History::add_wrong_answer(WrongAnswer wrong) {
  constexpr size_t kWrongAnswersKept = 1000;
  if (++wrong_answer_count <= kWrongAnswersKept) wrong_answers.push_back(std::move(wrong));
}

void History::fail_call(Call& call, const std::optional<Layer>& layer, Duration at) {
  const Operation& operation = call.operations.back();
  call.error = operation.error;
  if (layer && layer != "unknown") {
    call.ended_by = Word(*layer);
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
  } else if (layer || !wire_is_whole || !has_layers_ || (!operation.connection && !call.fired_is_known)) {
    call.fired_is_known = call.ended_by_is_known = false;
  }
}

void History::note_kernel_gave_up(int id, Duration at) {
  if (!driver_can("ports")) {
    for (const int waiting : calls.in_flight()) calls.edit(waiting).fired_is_known = false;
    return;
  }
  const Connection& connection = connections[id];
  if (!connection.call || !calls.in_flight().contains(*connection.call)) return;
  Call& call = calls.edit(*connection.call);
  const auto last_use = std::find_if(call.operations.rbegin(), call.operations.rend(),
                                     [&](const Operation& operation) { return operation.connection == id; });
  const bool let_go = last_use == call.operations.rend() || (last_use->op == "release" && last_use->end) ||
                      last_use->op == "abandon" || (last_use->op == "acquire" && last_use->error);
  if (!let_go) call.fired.push_back({"os", at});
}

void History::fail_writes_not_stored() {
  // With no tag at all, the query may be looking in the wrong place.
  writes_were_verified = start.contains("verifies_writes") && !writes.empty();
  for (int id = 1; writes_were_verified && id <= std::ssize(calls); ++id) {
    if (calls.with_id(id).outcome() != "ok") continue;
    Call& call = calls.edit(id);
    for (Operation& write : std::span(call.operations).subspan(call.attempt_begins)) {
      if (write.tag == 0 || writes.contains({id, write.tag}) || stored_elsewhere_.contains({id, write.tag}))
        continue;
      write.was_not_stored = true;
      call.error = keep_error({{"message", "the answer was that of a success, but the write is not stored"}});
    }
  }
}

void History::end_workload(Duration at) {
  workload_ended_ = true;
  for (const int id : has_timeouts_ ? std::set<int>() : calls.in_flight()) {
    Call& call = calls.edit(id);
    if (!call.operations.empty() && !call.operations.back().end)
      infer_firings(*this, call, at, std::nullopt, std::nullopt);
  }
  make_calls_of_exchanges();
  if (!calls_are_waits()) find_inherited_transactions();
}

}  // namespace poolchaos
