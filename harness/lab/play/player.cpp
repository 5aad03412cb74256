#include "harness/lab/play/player.hpp"

namespace poolchaos {

void Player::start() {
  for (size_t position = 0; position < scenario_.workloads.size(); ++position) {
    const Workload& workload = scenario_.workloads[position];
    if (scenario_.subject().plays(workload))
      timeline_.add_calls(workload, position, [this, &workload] { return start_call(workload); });
  }
}

/// Probes that overlap only because the program is slow, as it is on the warp clock, would make its pool open
/// new connections, and so shed a bad one that it would otherwise keep.
bool Player::works_on_a_probe() const {
  constexpr Duration kLongestWork = 2s;
  const auto& exchanges = lab_.observer.flows().exchanges();
  if (!exchanges) return false;
  lab_.observer.catch_up();
  if (now() - exchanges->oldest().value_or(now()) > kLongestWork / 4) return false;
  return std::ranges::any_of(calls_, [&](const auto& each) {
    return each.second.workload->until_recovered && now() - each.second.began < kLongestWork;
  });
}

bool Player::start_call(const Workload& workload) {
  if (workload.until_recovered && works_on_a_probe()) return true;
  if (probes_ && workload.until_recovered) {
    const auto next = probes_->next();
    if (next != RecoveryProbes::Next::make) return next == RecoveryProbes::Next::leave_out;
  }
  // That may be the fault that shuts the subject down.
  if (is_starting_) faults_.before_call(workload);
  if (!is_starting_) return false;
  ++last_call_;
  ActiveCall& call = calls_[last_call_] = {last_call_, &workload, now()};
  lab_.recorder.record("call_start", {{"call", call.id}, {"workload", workload.name}});
  on_start(call);
  advance(call);
  return true;
}

void Player::advance(ActiveCall& call) {
  if (is_stopped_ || intervenes(call)) return;
  const Workload& workload = *call.workload;
  any_failed_ = any_failed_ || call.failed;
  if (call.failed ? call.attempt == workload.attempts : call.next_action == workload.actions.size())
    return end(call);
  if (call.failed) {
    call = {.id = call.id, .workload = call.workload, .began = call.began, .attempt = call.attempt + 1};
    lab_.recorder.record("call_retry", {{"call", call.id}, {"attempt", call.attempt}});
    return pause(call, workload.backoff);
  }
  const Action& action = workload.actions[call.next_action++];
  action.kind == Action::Kind::wait ? pause(call, action.length) : perform(call, action);
}

void Player::pause(ActiveCall& call, Duration length) {
  timeline_.add(now() + length, Timeline::kFirstCallRank, "ending a wait", [this, &call] { advance(call); });
}

void Player::end(ActiveCall& call) {
  const long long id = call.id;
  lab_.recorder.record("call_end", {{"call", id}, {"outcome", call.failed ? "error" : "ok"}});
  last_call_ended_ = now();
  if (probes_ && call.workload->until_recovered) probes_->note_end(call.began, call.failed);
  if (on_call_end_) on_call_end_(call);
  calls_.erase(id);
  on_end(id);
}

}  // namespace poolchaos
