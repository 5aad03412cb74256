#include "harness/history/calls.hpp"

#include <algorithm>

namespace poolchaos {

Call& Calls::begin_call(Duration at, Word workload) {
  if (size() % kCallsInABlock == 0) blocks_.emplace_back();
  ++blocks_.back().in_flight;
  const int id = static_cast<int>(size() + 1);
  in_flight_.insert(in_flight_.end(), id);
  return list_.push_back({.start = at,
                          .operations = std::pmr::vector<Operation>(spill_->aside()),
                          .fired = std::pmr::vector<Firing>(spill_->aside()),
                          .id = id,
                          .workload = workload});
}

void Calls::end_call(Call& call, Duration at) {
  call.end = at;
  Block& block = blocks_[(call.id - 1) / kCallsInABlock];
  block.last_end = std::max(block.last_end, at);
  if (in_flight_.erase(call.id) == 0) return;
  --block.in_flight;
  if (call.error != nullptr) ++failed_;
}

bool Calls::any_during(Duration from, Duration to, const std::function<bool(const Call&)>& holds) const {
  for (size_t block = 0; block < blocks_.size(); ++block) {
    if (blocks_[block].in_flight == 0 && blocks_[block].last_end < from) continue;
    for (const Call& call :
         all() | std::views::drop(block * kCallsInABlock) | std::views::take(kCallsInABlock)) {
      if (call.start > to) return false;
      if (call.end.value_or(from) >= from && holds(call)) return true;
    }
  }
  return false;
}

}  // namespace poolchaos
