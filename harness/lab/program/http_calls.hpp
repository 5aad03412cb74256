#pragma once

#include <set>

#include "harness/lab/play/fault_schedule.hpp"
#include "harness/lab/play/server_watch.hpp"
#include "harness/lab/program/targeting.hpp"

namespace poolchaos {

/// Plays a scenario's `http` workloads against the program, and records them as calls.
class HttpCalls {
 public:
  /// The rehearsal must be over by start().
  HttpCalls(const Scenario& scenario, Lab& lab, Timeline& timeline, FaultSchedule& faults, ServerWatch& watch,
            const Rehearsal& rehearsal)
      : scenario_(scenario),
        lab_(lab),
        timeline_(timeline),
        faults_(faults),
        watch_(watch),
        rehearsal_(rehearsal) {}

  void start();
  void start_no_more() { starting_ = false; }
  /// From now on no call goes any further.
  void stop() { stopped_ = true; }

  bool idle() const { return calls_.empty(); }
  bool all_succeeded() const { return idle() && !any_failed_; }
  size_t under_way() const { return calls_.size(); }
  std::optional<Instant> oldest() const {
    return idle() ? std::nullopt : std::optional(calls_.begin()->second.began);
  }

 private:
  struct ActiveCall {
    const Workload* workload = nullptr;
    Instant began;
    size_t next_action = 0;
    int attempt = 1;
    EventLoop::Handle request;
    /// The one that is to hold back its read.
    std::optional<int> breakpoint;
  };

  void advance(long long id);
  Json error_of(const Action& action, const HttpRequest& request, const HttpAnswer& answer);
  void note_unplayed(const std::string& why);
  void end_holding(ActiveCall& call, Duration missing);
  void on_failure(long long id);
  void end(long long id, const char* outcome);
  void pause(long long id, Duration length);

  const Scenario& scenario_;
  Lab& lab_;
  Timeline& timeline_;
  FaultSchedule& faults_;
  ServerWatch& watch_;
  const Rehearsal& rehearsal_;
  std::optional<Targeting> targeting_;
  /// By request, for those that are the scenario's own and no app's: the answers before the first fault.
  std::map<std::string, HealthyAnswers> healthy_;
  std::map<long long, ActiveCall> calls_;
  long long last_call_ = 0;
  long long last_operation_ = 0;
  bool starting_ = true;
  bool stopped_ = false;
  bool any_failed_ = false;
  bool any_unplayed_ = false;
};

}  // namespace poolchaos
