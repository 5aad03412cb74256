#pragma once

#include "harness/lab/play/fault_schedule.hpp"
#include "harness/lab/play/lab.hpp"
#include "harness/lab/play/recovery_probes.hpp"
#include "harness/lab/play/server_watch.hpp"
#include "harness/lab/play/timeline.hpp"

namespace poolchaos {

/// The parts of a run that a subject works with. They outlive it.
struct SubjectSite {
  const Job& job;
  Lab& lab;
  Outbox& outbox;
  Timeline& timeline;
  ServerWatch& watch;
};

/// What one worker does in one tick: a call for each of the requests that a step stands for, one after
/// another.
struct Round {
  Instant began;
  size_t calls_begun = 0;
  size_t calls_ended = 0;
  bool has_failed = false;
  /// Begins the next call if the latest takes long.
  EventLoop::Handle patience;
};

struct ActiveCall {
  long long id = 0;
  const Workload* workload = nullptr;
  Instant began;
  std::shared_ptr<Round> round;
  /// Its position in that.
  size_t position = 0;
  size_t next_action = 0;
  int attempt = 1;
  bool failed = false;
  /// Whether all of it is one of a service's requests, and that one is no write.
  bool only_reads = false;
};

/// Starts calls on schedule, walks each through its steps, tries it again after an error, and records it all.
/// A subclass says how a step is made.
class Player {
 public:
  Player(const SubjectSite& site, FaultSchedule& faults)
      : scenario_(site.job.scenario),
        lab_(site.lab),
        timeline_(site.timeline),
        faults_(faults),
        watch_(site.watch),
        probes_(site.job, faults, lab_) {}
  virtual ~Player() = default;

  /// Comes just before time zero, for work that would make a call late.
  virtual void get_ready() {}
  /// Puts the workloads that its subject plays on the timeline, once time zero is known.
  void start();
  void start_no_more() { is_starting_ = false; }
  /// From now on no call goes any further.
  void stop() { is_stopped_ = true; }

  virtual bool idle() const { return calls_.empty(); }
  bool all_succeeded() const { return calls_.empty() && !any_failed_; }
  /// By id, and so the oldest first.
  const std::map<long long, ActiveCall>& calls_under_way() const { return calls_; }
  void on_call_end(std::function<void(const ActiveCall&)> listener) { on_call_end_ = std::move(listener); }
  Instant last_call_ended() const { return last_call_ended_; }

 protected:
  /// Takes the call's next step. Once it has `failed`, that is to clean up, and then to retry or end.
  void advance(ActiveCall& call);
  bool is_stopped() const { return is_stopped_; }

  virtual void on_start(ActiveCall& /*call*/) {}
  /// Before each step, and before a retry or the end. If it returns true it has begun something, and will
  /// advance the call itself.
  virtual bool intervenes(ActiveCall& /*call*/) { return false; }
  /// Begins any step but a wait, and advances the call when that has ended.
  virtual void perform(ActiveCall& call, const Action& action) = 0;
  virtual void on_end(long long id) = 0;

  const Scenario& scenario_;
  Lab& lab_;
  Timeline& timeline_;
  FaultSchedule& faults_;
  ServerWatch& watch_;

 private:
  bool start_round(const Workload& workload);
  void start_call(const Workload& workload, const std::shared_ptr<Round>& round);
  void pause(ActiveCall& call, Duration length);
  void end(ActiveCall& call);

  std::map<long long, ActiveCall> calls_;
  RecoveryProbes probes_;
  std::function<void(const ActiveCall&)> on_call_end_;
  long long last_call_ = 0;
  Instant last_call_ended_;
  bool is_starting_ = true;
  bool is_stopped_ = false;
  bool any_failed_ = false;
};

}  // namespace poolchaos
