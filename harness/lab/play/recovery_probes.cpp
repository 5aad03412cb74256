#include "harness/lab/play/recovery_probes.hpp"

namespace poolchaos {

std::optional<RecoveryProbes::Window> RecoveryProbes::window() const {
  std::optional<Window> latest;
  for (const CallLimit& limit : needs_.call_limits) {
    if (limit.after < 0) continue;
    const auto settled = faults_.settled(limit.after);
    if (!settled) return std::nullopt;
    const Window earlier = latest.value_or(Window());
    latest = {std::max(earlier.opens, *settled), std::max(earlier.deadline, *settled + limit.within)};
  }
  return latest;
}

RecoveryProbes::Next RecoveryProbes::next() {
  constexpr size_t kLateSuccessesWanted = 3;
  constexpr int kLooksBeforeDeadline = 6;
  const auto open = window();
  if (!open) return Next::make;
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
