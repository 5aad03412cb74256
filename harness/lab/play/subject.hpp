#pragma once

#include "harness/lab/play/player.hpp"

namespace poolchaos {

/// Ends a run early, and is no error.
struct EarlyEnd {
  std::string reason;
  std::string message;
};

/// What is under test in the client's namespace.
/// A run calls those up to close() in order. Those that wait do so within a limit.
class Subject : public ApplicationControl {
 public:
  /// Returns when it has started, as far as it does so unasked.
  virtual void await_start() {}
  /// Adds what it is to the history's `start`. Throws EarlyEnd unless it has the capabilities that are
  /// `needed`.
  virtual void introduce(Names needed, Json& start) = 0;
  /// For each primary, before the scenario's own.
  virtual Names setup_sql() const { return {}; }
  /// Does what must be done before any fault, once the servers are set up.
  virtual void prepare() {}
  /// Returns when it is ready for time zero, or when a fault is keeping it from that.
  virtual void open(FaultSchedule& faults, Json& start) = 0;
  /// Finds out what the checks need to know of it before the workload.
  virtual void calibrate() {}

  /// From now on no call goes any further.
  virtual void stop() = 0;
  /// Finds out what the checks need to know of it after the workload.
  virtual void audit() {}
  virtual void close() = 0;

  /// Whether no call is under way.
  virtual bool idle() const = 0;
  /// Whether nothing more can happen, whatever is still on the timeline.
  virtual bool over() const { return false; }
  /// Null if it makes its own calls. Otherwise it is there from open() on.
  virtual Player* player() { return nullptr; }
  /// Whether it is a program that has not exited.
  virtual bool may_yet_exit() const { return false; }
  virtual pid_t process() const = 0;
  virtual Instant last_call_ended() const = 0;
  /// The start of the oldest call under way.
  virtual std::optional<Instant> oldest_call() {
    const auto& calls = player()->calls_under_way();
    return calls.empty() ? std::nullopt : std::optional(calls.begin()->second.began);
  }
};

using KnownSubject = Registered<std::unique_ptr<Subject> (*)(const SubjectSite&)>;

template <typename Kind>
std::unique_ptr<Subject> construct_subject(const SubjectSite& site) {
  return std::make_unique<Kind>(site);
}

/// How long a subject has to close in good order, before the lab ends around it.
inline constexpr Duration kTimeToClose = 500ms;

}  // namespace poolchaos
