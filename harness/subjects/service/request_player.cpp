#include "harness/subjects/service/request_player.hpp"

#include "harness/scenario/service/steps.hpp"
#include "harness/subjects/service/app_probes.hpp"

namespace poolchaos {

void RequestPlayer::get_ready() {
  faults_.aim_by(std::bind_front(&Targeting::filter_for, &targeting_.emplace(scenario_, rehearsal_)));
}

const HttpRequest& RequestPlayer::request_for(const ActiveCall& call, const Action& action) const {
  if (!action.is_held_back) return action.requests[call.position % action.requests.size()];
  const HttpRequest* held = targeting_->request_to_hold(action.requests);
  return held != nullptr ? *held : action.requests.front();
}

void RequestPlayer::perform(ActiveCall& call, const Action& action) {
  faults_.before(call.workload->name, "http");
  const Json operation{{"call", call.id}, {"id", ++last_operation_}, {"op", "http"}};
  Json starting = operation;
  const HttpRequest& given = request_for(call, action);
  const bool is_slow = action.stands_for == "slow" && !action.is_held_back;
  // A retry has the tag of the first attempt.
  const std::string tag = fmt::format("{}.{}", call.id, call.next_action);
  const HttpRequest request = is_slow ? rehearsal_.slow_request(*scenario_.app, action.length)
                                      : rehearsal_.visitor.dressed(given, {{"tag", tag}});
  if (!action.stands_for.empty() && !is_slow) {
    const App& app = *scenario_.app;
    const AppRequest& known = app.request(given.name);
    call.only_reads = !known.is_write && call.workload->actions.size() == 1;
    if (app.has_named_requests) starting["request"] = given.name;
    // A write that nothing can look up must not pass for a lost one.
    if (known.is_write && has_placeholder(given, "tag") && (!known.written.empty() || !app.has_written()))
      starting["tag"] = tag;
    if (known.is_write && faults_.watches(call.workload->name))
      targeting_->note_tag(call.workload->name, tag);
  }
  if (!action.stands_for.empty()) starting["step"] = action.stands_for;
  if (action.length > 0s) starting["length_s"] = to_seconds(action.length);
  std::optional<int> breakpoint;
  if (action.is_held_back) {
    const StatementFilter catches = targeting_->own_statement_of(rehearsal_.of(given.name));
    breakpoint = lab_.interceptor->set({.catches = catches, .hold = action.length});
  } else if (action.stands_for == "slow") {
    note_unplayed(rehearsal_.slow.flaw);
  }
  lab_.recorder.record("operation_start", std::move(starting));
  if (!next_look_ || requests_.empty()) look_after(action.length + 400ms);
  requests_[call.id] =
      ask_program(lab_, request,
                  [this, &call, breakpoint, operation, &action, &given, request,
                   due = now() + action.length](const HttpAnswer& answer) {
                    if (is_stopped()) return;
                    lab_.observer.catch_up();
                    const Json error = error_of(action, given, request, answer);
                    if (breakpoint) end_holding(*breakpoint, error.is_null() ? due - now() : 0s);
                    Json ending = operation;
                    ending["error"] = error;
                    if (const Json wrong = mix_ups_.check(call.id, given, request, answer); !wrong.is_null())
                      ending.update(wrong);
                    lab_.recorder.record("operation_end", std::move(ending));
                    call.failed = !error.is_null();
                    if (call.failed) watch_.follow();
                    advance(call);
                  });
}

Json RequestPlayer::error_of(const Action& action, const HttpRequest& given, const HttpRequest& sent,
                             const HttpAnswer& answer) {
  const std::string name = fmt::format("{} :{}{} {}", given.method, given.port, given.target, given.body);
  Json error = plain_error_of(sent, answer);
  if (!error.is_null()) return error;
  if (action.stands_for.empty() && faults_.is_calm()) {
    healthy_[name].learn(answer);
    return error;
  }
  const HealthyAnswers& healthy = action.stands_for.empty() ? healthy_[name]
                                  : action.stands_for == "slow" && !action.is_held_back
                                      ? rehearsal_.slow.answers
                                      : rehearsal_.of(given.name).answers;
  if (!healthy.can_judge(sent, answer)) {
    note_unplayed(
        R"(a redirect cannot be told from one to an error page, since no such request was answered )"
        R"(before the first fault; make one then, or give it an "expect" with its Location header)");
  }
  return healthy.error_of(sent, answer);
}

void RequestPlayer::look_after(Duration delay) {
  next_look_ = lab_.loop.after(delay, [this, delay] {
    if (requests_.empty() || is_stopped()) return next_look_.reset();
    lab_.observer.catch_up();
    if (!lab_.observer.flows().exchanges()->oldest())
      watch_.look([](const std::map<size_t, Rows>& /*sessions*/) {});
    look_after(std::min<Duration>(delay * 2, 20s));
  });
}

void RequestPlayer::note_unplayed(const std::string& why) {
  if (!why.empty() && !std::exchange(any_unplayed_, true))
    lab_.recorder.record("unplayed", {{"message", why}});
}

/// `missing` is how much sooner than planned it has succeeded. Another call's breakpoint may have held it
/// back.
void RequestPlayer::end_holding(int breakpoint, Duration missing) {
  if (!lab_.interceptor->remove(breakpoint) || missing <= 0s) return;
  note_unplayed(
      scenario_.app->has_named_requests
          ? fmt::format(
                R"(a request that was to wait for "{}" did not reach it; add one that does so each time)",
                scenario_.target().name)
          : R"(the wire showed no table being read for the app's "read", so it could not stand for a )"
            R"(slow step; give the app file a "slow")");
}

void RequestPlayer::on_end(long long id) {
  requests_.erase(id);
  // A fault may be waiting for its write.
  if (rehearsal_.stores_late) timeline_.add(now() + kTimeToStore, Timeline::kFirstCallRank, "", [] {});
}

}  // namespace poolchaos
