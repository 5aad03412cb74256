#include "harness/lab/play/timeline.hpp"

namespace poolchaos {

void Timeline::add(Instant due, size_t rank, const char* doing, Callback action) {
  if (due >= end_) {
    overruns_ = true;
    return;
  }
  const auto added = actions_.emplace(std::pair(due, rank), std::pair(doing, std::move(action)));
  if (added == actions_.begin()) arm();
}

void Timeline::add_calls(const Workload& workload, size_t position, const std::function<bool()>& start_call,
                         long long tick) {
  if (tick == workload.ticks()) return;
  const Instant due = recorder_.zero() + workload.at + workload.every.value_or(0s) * tick;
  for (int each = 0; each < workload.workers; ++each) {
    add(due, kFirstCallRank + position, "starting a call",
        [this, &workload, position, start_call, tick, each] {
          if (start_call() && each == 0) add_calls(workload, position, start_call, tick + 1);
          on_call_();
        });
  }
}

void Timeline::arm() {
  timer_ =
      actions_.empty() ? nullptr : loop_.at(actions_.begin()->first.first, [this] { run_due_actions(); });
}

void Timeline::run_due_actions() {
  const Instant woken = now();
  while (!actions_.empty() && actions_.begin()->first.first <= woken) {
    const auto next = actions_.extract(actions_.begin());
    next.mapped().second();
    recorder_.note_lateness(next.key().first, next.mapped().first);
  }
  arm();
}

}  // namespace poolchaos
