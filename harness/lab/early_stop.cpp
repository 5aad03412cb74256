#include "harness/lab/early_stop.hpp"

#include <algorithm>

#include "harness/os/resources.hpp"

namespace poolchaos {
namespace {

/// What following a hang may cost on the warp clock. Each takes the host about a third of a millisecond.
constexpr long long kCheapSwitches = 15'000;
/// Each look goes through all the calls under way.
constexpr Duration kBetweenLooks = 250ms;
constexpr Duration kCheapRealTime = 1min;
/// The kernel's longest pause between retransmissions, and a little more.
constexpr Duration kTimeToNoticeHealing = 125s;

bool makes_a_write(const ActiveCall& call) {
  return !call.only_reads && std::ranges::any_of(call.workload->actions, [](const Action& each) {
    return each.kind == Action::Kind::write || each.stands_for == "write" || each.requests.size() > 1;
  });
}

}  // namespace

EarlyStop::EarlyStop(const SubjectSite& site, const FaultSchedule& faults, Player& player)
    : job_(site.job), lab_(site.lab), timeline_(site.timeline), faults_(faults), player_(player) {
  if (job_.options.following == Following::to_the_end || job_.needs.end_of_each_call || standing_.empty())
    return;
  for (const CallLimit& limit : standing_) patience_ = std::max(patience_, limit.overdue());
  player.on_call_end([this](const ActiveCall& call) { note_breaches(call, call.failed); });
  look();
}

void EarlyStop::note_breaches(const ActiveCall& call, bool has_failed) {
  std::erase_if(standing_, [&](const CallLimit& limit) {
    if (!limit.workload.empty() && limit.workload != call.workload->name) return false;
    const bool is_overdue = now() - call.began >= limit.overdue();
    if (limit.after < 0) return is_overdue;
    const auto settled = faults_.settled(limit.after);
    return settled && call.began >= *settled + limit.within && (is_overdue || has_failed);
  });
}

void EarlyStop::look() {
  // No call that has yet to begin can be overdue before this.
  Instant next = now() + patience_;
  bool all_are_overdue = timeline_.has_nothing_due() && !player_.calls_under_way().empty();
  bool awaits_a_write = false;
  for (const auto& [id, call] : player_.calls_under_way()) {
    note_breaches(call, false);
    awaits_a_write = awaits_a_write || makes_a_write(call);
    all_are_overdue = all_are_overdue && call.began + patience_ <= now();
    next = std::min(next, call.began + patience_ > now() ? call.began + patience_ : now() + patience_ / 8);
  }
  const bool needs_writes = job_.needs.end_of_each_write;
  if (faults_.have_all_begun() && faults_.idle() && !faults_.any_under_way()) {
    if (needs_writes ? all_are_overdue && !awaits_a_write : all_are_overdue || standing_.empty()) {
      is_due_ = !is_worth_following();
    } else if (all_are_overdue && job_.scenario.clock == "real" && !is_worth_following()) {
      hurry_kernel();
    }
  }
  timer_ = lab_.loop.at(std::max(next, now() + kBetweenLooks), [this] { look(); });
}

bool EarlyStop::is_worth_following() {
  if (job_.options.following == Following::not_at_all) return false;
  if (job_.scenario.clock == "real")
    return lab_.recorder.zero() + job_.scenario.duration - now() <= kCheapRealTime;
  const long long switches = sum_after({"ctxt"}, "/proc/stat");
  if (!switches_when_certain_) switches_when_certain_ = switches;
  return switches - *switches_when_certain_ < kCheapSwitches;
}

/// What the caller does after the kernel's error decides whether the write is stored twice. That error is the
/// same now as in a quarter of an hour, unless a fault has healed and the next retransmission would get
/// through.
void EarlyStop::hurry_kernel() {
  if (has_hurried_ || now() < faults_.last_healing() + kTimeToNoticeHealing ||
      lab_.observer.flows().unanswered().empty())
    return;
  has_hurried_ = true;
  // A connection that has had no answer for 25 s then ends at its next retransmission.
  constexpr int kFewRetries = 6;
  constexpr const char* kSetting = "net.ipv4.tcp_retries2";
  if (std::stoi(lab_.network.client().get(kSetting)) <= kFewRetries) return;
  lab_.network.client().set(kSetting, std::to_string(kFewRetries));
  lab_.recorder.record("kernel_hurried", {});
}

}  // namespace poolchaos
