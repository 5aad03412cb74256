#pragma once

#include <set>

#include "harness/lab/play/lab.hpp"

namespace poolchaos {

/// Asks the servers about the pool's sessions. It asks only when the answer may
/// have changed, since the warp clock is only as fast as the lab is quiet.
class ServerWatch {
 public:
  ServerWatch(Lab& lab, const Job& job) : lab_(lab), needs_(job.needs), faults_(job.scenario.faults) {}

  /// Begins to count sessions, once time zero is known.
  void start();

  /// A caller has just given up on something: follow it until it is gone or every deadline has passed.
  void follow();
  /// The driver has exited after a shutdown: follow its sessions likewise.
  void follow_exit(Instant shutdown_began);
  /// Each server's rows, by its position. One that could not be asked is missing.
  using OnSessions = std::function<void(const std::map<size_t, Rows>&)>;
  /// Asks as soon as the servers can give a fresh answer.
  void look(OnSessions on_sessions);
  /// Drops what was planned, and asks one last time.
  void finish();
  bool idle() const { return following_.empty() && unanswered_ == 0; }

 private:
  void follow_until(Instant deadline);
  void count_soon();
  void arm();
  void sample();
  void on_answer(size_t server, Instant asked, const Rows& rows, const std::string& problem);
  void tell_onlookers();
  Json describe_busy(size_t server, const Rows& sessions);

  Lab& lab_;
  const Needs& needs_;
  /// A fault can hold a statement up, so that an idle server does not show that it will stay so.
  const std::vector<FaultSpec>& faults_;
  /// When to ask. The first are dropped once there is nothing left to follow.
  std::set<Instant> following_;
  std::set<Instant> counting_;
  /// Those who wait for the next sample, and for the one under way.
  std::vector<OnSessions> next_onlookers_;
  std::vector<OnSessions> onlookers_;
  std::map<size_t, Rows> sessions_;
  Instant last_followed_;
  Instant last_answered_;
  size_t unanswered_ = 0;
  bool found_work_ = false;
  bool driver_exited_ = false;
  bool finishing_ = false;
  EventLoop::Handle timer_;
};

}  // namespace poolchaos
