#include "harness/lab/play/recovery_probes.hpp"

namespace poolchaos {

std::optional<RecoveryProbes::Window> RecoveryProbes::window() const {
  std::optional<Window> latest;
  for (const CallLimit& limit : job_.needs.call_limits) {
    if (limit.after < 0) continue;
    const auto settled = faults_.settled(limit.after);
    if (!settled) return std::nullopt;
    const Window earlier = latest.value_or(Window());
    latest = {std::max(earlier.opens, *settled), std::max(earlier.deadline, *settled + limit.within)};
  }
  return latest;
}

/// Probes that overlap only because the program is slow, as it is on the warp clock, would make its pool open
/// new connections, and so shed a bad one that it would otherwise keep.
bool RecoveryProbes::is_at_work(Instant since) const {
  const auto& exchanges = lab_.observer.flows().exchanges();
  if (!exchanges || now() - since >= kLongestWork) return false;
  lab_.observer.catch_up();
  return now() - exchanges->oldest().value_or(now()) <= kLongestWork / 4;
}

RecoveryProbes::Next RecoveryProbes::next(std::optional<Instant> newest) {
  constexpr size_t kLateSuccessesWanted = 3;
  constexpr int kLooksBeforeDeadline = 6;
  if (newest && is_at_work(*newest)) return Next::leave_out;
  const auto open = window();
  if (!open || job_.options.following == Following::to_the_end) return Next::make;
  if (!last_has_ended_) note_end(last_made_, true);
  // A pool that takes turns has then lent each connection. One that draws lots may need longer to show a bad
  // one.
  const size_t enough = (lab_.observer.flows().open().size() + 2) * (any_trouble_ ? 2 : 1);
  if (streak_ >= enough && late_streak_ >= kLateSuccessesWanted) return Next::stop;
  if (streak_ >= enough && now() < open->deadline &&
      now() - last_made_ < (open->deadline - open->opens) / kLooksBeforeDeadline)
    return Next::leave_out;
  last_made_ = now();
  last_has_ended_ = false;
  return Next::make;
}

void RecoveryProbes::note_end(Instant began, bool failed) {
  const auto open = window();
  if (!open || began < open->opens) return;
  last_has_ended_ = last_has_ended_ || began >= last_made_;
  any_trouble_ = any_trouble_ || failed;
  streak_ = failed ? 0 : streak_ + 1;
  late_streak_ = failed ? 0 : late_streak_ + (began >= open->deadline ? 1 : 0);
}

}  // namespace poolchaos
