#include "harness/lab/program/http_calls.hpp"

#include "harness/lab/program/app_probes.hpp"
#include "harness/scenario/app.hpp"

namespace poolchaos {

void HttpCalls::start() {
  faults_.aim_by(std::bind_front(&Targeting::filter_for, &targeting_.emplace(scenario_, rehearsal_)));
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
  if (action.stands_for == "write" && put_tag_into(request, tag)) {
    starting["tag"] = tag;
    if (faults_.watches(call.workload->name)) targeting_->note_tag(call.workload->name, tag);
  }
  if (!action.stands_for.empty()) starting["step"] = action.stands_for;
  if (action.length > 0s) starting["length_s"] = to_seconds(action.length);
  if (action.is_held_back) {
    call.breakpoint =
        lab_.interceptor->set({.catches = targeting_->own_statement_of("read"), .hold = action.length});
  } else if (action.stands_for == "slow") {
    note_unplayed(rehearsal_.requests.at("slow").flaw);
  }
  lab_.recorder.record("operation_start", std::move(starting));
  call.request = ask_program(
      lab_, request,
      [this, id, operation, &action, request, due = now() + action.length](const HttpAnswer& answer) {
        if (stopped_) return;
        lab_.observer.catch_up();
        const Json error = error_of(action, request, answer);
        end_holding(calls_.at(id), error.is_null() ? due - now() : 0s);
        Json ending = operation;
        ending["error"] = error;
        lab_.recorder.record("operation_end", std::move(ending));
        error.is_null() ? advance(id) : on_failure(id);
      });
}

Json HttpCalls::error_of(const Action& action, const HttpRequest& request, const HttpAnswer& answer) {
  const std::string name = fmt::format("{} :{}{} {}", action.http->method, action.http->port,
                                       action.http->target, action.http->body);
  Json error = plain_error_of(request, answer);
  if (!error.is_null()) return error;
  if (action.stands_for.empty() && faults_.is_calm()) {
    healthy_[name].learn(answer);
    return error;
  }
  const HealthyAnswers& healthy =
      action.stands_for.empty()
          ? healthy_[name]
          : rehearsal_.requests.at(action.is_held_back ? "read" : action.stands_for).answers;
  if (!healthy.can_judge(request, answer)) {
    note_unplayed(
        R"(a redirect cannot be told from one to an error page, since no such request was answered )"
        R"(before the first fault; make one then, or give it an "expect" with its Location header)");
  }
  return healthy.error_of(request, answer);
}

void HttpCalls::note_unplayed(const std::string& why) {
  if (!why.empty() && !std::exchange(any_unplayed_, true))
    lab_.recorder.record("unplayed", {{"message", why}});
}

/// `missing` is how much sooner than planned it has succeeded. Another call's breakpoint may have held it
/// back.
void HttpCalls::end_holding(ActiveCall& call, Duration missing) {
  const auto breakpoint = std::exchange(call.breakpoint, std::nullopt);
  if (!breakpoint || !lab_.interceptor->remove(*breakpoint) || missing <= 0s) return;
  note_unplayed(R"(the wire showed no table being read for the app's "read", so it could not stand for a )"
                R"(slow step; give the app file a "slow")");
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
  // A fault may be waiting for its write.
  if (rehearsal_.stores_late) timeline_.add(now() + kTimeToStore, Timeline::kFirstCallRank, "", [] {});
}

void HttpCalls::pause(long long id, Duration length) {
  timeline_.add(now() + length, Timeline::kFirstCallRank, "ending a wait", [this, id] { advance(id); });
}

}  // namespace poolchaos
