#pragma once

#include <map>

#include "harness/history/recorder.hpp"
#include "harness/os/event_loop.hpp"
#include "harness/scenario/workload.hpp"

namespace poolchaos {

/// The scenario's timed actions. Those due at one instant run in order of rank, and one that runs late is
/// recorded.
class Timeline {
 public:
  /// Faults rank by their position in the file, and so come before all calls.
  static constexpr size_t kFirstCallRank = 1'000'000;

  Timeline(EventLoop& loop, Recorder& recorder) : loop_(loop), recorder_(recorder) {}

  /// `doing` names the action, as in "the harness was late in starting a call".
  void add(Instant due, size_t rank, const char* doing, Callback action);
  /// Adds the starts of a workload's calls, from that `tick` on and until `start_call` returns false.
  void add_calls(const Workload& workload, size_t position, const std::function<bool()>& start_call,
                 long long tick = 0);
  /// Runs after each call has started.
  void on_call(Callback callback) { on_call_ = std::move(callback); }
  /// Nothing due at or after `end` will run.
  void end_at(Instant end) { end_ = end; }
  bool has_nothing_due() const { return actions_.empty(); }
  bool empty() const { return actions_.empty() && !overruns_; }

 private:
  void run_due_actions();
  void arm();

  EventLoop& loop_;
  Recorder& recorder_;
  Callback on_call_ = [] {};
  Instant end_ = Instant::max();
  bool overruns_ = false;
  std::multimap<std::pair<Instant, size_t>, std::pair<const char*, Callback>> actions_;
  EventLoop::Handle timer_;
};

}  // namespace poolchaos
