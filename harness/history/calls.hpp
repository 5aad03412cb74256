#pragma once

#include <functional>
#include <set>

#include "harness/history/call.hpp"
#include "harness/history/long_list.hpp"

namespace poolchaos {

/// A run's calls, in order of start. A call's id is its position from 1.
class Calls {
 public:
  explicit Calls(const std::shared_ptr<Spill>& spill) : spill_(spill), list_(spill) {}

  /// Adds a call in flight.
  Call& begin_call(Duration at, Word workload);
  void end_call(Call& call, Duration at);
  Call& edit(long long id) { return list_.edit(id - 1); }

  const Call& with_id(long long id) const { return list_.at(id - 1); }
  auto all() const { return list_.all(); }
  size_t size() const { return list_.size(); }
  /// Their ids.
  const std::set<int>& in_flight() const { return in_flight_; }
  /// How many have ended with an error.
  size_t failed() const { return failed_; }

  /// Whether that holds for a call that was under way at some moment from `from` to `to`.
  bool any_during(Duration from, Duration to, const std::function<bool(const Call&)>& holds) const;

 private:
  static constexpr size_t kCallsInABlock = 256;

  std::shared_ptr<Spill> spill_;
  LongList<Call> list_;
  std::set<int> in_flight_;
  size_t failed_ = 0;

  /// Lets a search pass over calls that had all ended.
  struct Block {
    Duration last_end = Duration::min();
    int in_flight = 0;
  };
  std::vector<Block> blocks_;
};

}  // namespace poolchaos
