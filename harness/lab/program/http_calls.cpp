#include "harness/lab/program/http_calls.hpp"

#include "harness/lab/network/http_client.hpp"
#include "harness/lab/wire/sql_text.hpp"
#include "harness/scenario/app.hpp"

namespace poolchaos {

EventLoop::Handle ask_program(Lab& lab, const HttpRequest& request, std::function<void(const Json&)> on_end) {
  constexpr size_t kBodyShown = 200;
  const auto on_answer = [on_end = std::move(on_end)](const HttpAnswer& answer) {
    if (answer.status == 0)
      return on_end({{"message", "the program refused the request, or closed it without a whole answer"}});
    if (answer.status < 400) return on_end({});
    const std::string body = replaced(replaced(answer.body, "\n", " "), "\r", " ");
    on_end({{"code", answer.status},
            {"message", fmt::format("HTTP {}{}{}", answer.status, body.empty() ? "" : ": ", body)}});
  };
  EventLoop::Handle handle;
  lab.network.client().inside([&] { handle = send_http(lab.loop, request, kBodyShown, on_answer); });
  return handle;
}

void HttpCalls::start() {
  for (size_t position = 0; position < scenario_.workloads.size(); ++position) {
    const Workload& workload = scenario_.workloads[position];
    if (!workload.is_http()) continue;
    timeline_.add_calls(workload, position, [this, &workload] {
      faults_.before_call(workload);
      if (!starting_) return false;
      calls_[++last_call_] = {&workload, now()};
      lab_.recorder.record("call_start", {{"call", last_call_}, {"workload", workload.name}});
      advance(last_call_);
      return true;
    });
  }
}

void HttpCalls::advance(long long id) {
  if (stopped_) return;
  ActiveCall& call = calls_.at(id);
  if (call.next_action == call.workload->actions.size()) return end(id, "ok");
  const Action& action = call.workload->actions[call.next_action++];
  if (!action.http) return pause(id, action.length);
  faults_.before(call.workload->name, "http");
  const Json operation{{"call", id}, {"id", ++last_operation_}, {"op", "http"}};
  Json starting = operation;
  HttpRequest request = *action.http;
  // A retry has the tag of the first attempt.
  const std::string tag = fmt::format("{}.{}", id, call.next_action);
  if (action.stands_for == "write" && put_tag_into(request, tag)) starting["tag"] = tag;
  if (!action.stands_for.empty()) starting["step"] = action.stands_for;
  if (action.length > 0s) starting["length_s"] = to_seconds(action.length);
  if (action.is_held_back) {
    const auto reads = [](const Statement& statement) { return reads_rows(statement.text); };
    call.snare = lab_.tripwire->set({.catches = reads, .hold = action.length});
  }
  lab_.recorder.record("operation_start", std::move(starting));
  call.request =
      ask_program(lab_, request, [this, id, operation, due = now() + action.length](const Json& error) {
        if (stopped_) return;
        lab_.observer.catch_up();
        end_holding(calls_.at(id), error.is_null() ? due - now() : 0s);
        Json ending = operation;
        ending["error"] = error;
        lab_.recorder.record("operation_end", std::move(ending));
        error.is_null() ? advance(id) : on_failure(id);
      });
}

/// `missing` is how much sooner than planned it has succeeded. Another call's snare may have held it back.
void HttpCalls::end_holding(ActiveCall& call, Duration missing) {
  const auto snare = std::exchange(call.snare, std::nullopt);
  if (!snare || !lab_.tripwire->remove(*snare) || missing <= 0s) return;
  lab_.recorder.record("spoilt",
                       {{"message", R"(the wire showed no table being read for the app's "read", so it )"
                                    R"(could not stand for a slow step; give the app file a "slow")"}});
}

void HttpCalls::on_failure(long long id) {
  ActiveCall& call = calls_.at(id);
  any_failed_ = true;
  watch_.follow();
  if (call.attempt == call.workload->attempts) return end(id, "error");
  call.next_action = 0;
  lab_.recorder.record("call_retry", {{"call", id}, {"attempt", ++call.attempt}});
  pause(id, call.workload->backoff);
}

void HttpCalls::end(long long id, const char* outcome) {
  lab_.recorder.record("call_end", {{"call", id}, {"outcome", outcome}});
  calls_.erase(id);
}

void HttpCalls::pause(long long id, Duration length) {
  timeline_.add(now() + length, Timeline::kFirstCallRank, "ending a wait", [this, id] { advance(id); });
}

}  // namespace poolchaos
