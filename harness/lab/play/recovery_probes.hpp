#pragma once

#include "harness/lab/play/fault_schedule.hpp"

namespace poolchaos {

/// Decides which calls of the workloads with `until_recovered` are made. docs/scenarios.md has the rule.
class RecoveryProbes {
 public:
  RecoveryProbes(const Needs& needs, const FaultSchedule& faults, Lab& lab)
      : needs_(needs), faults_(faults), lab_(lab) {}

  enum class Next { make, leave_out, stop };
  /// For a call that is due now.
  Next next();
  void note_end(Instant began, bool failed);

 private:
  struct Window {
    /// Of the latest of the scenario's checks of recovery.
    Instant opens;
    Instant deadline;
  };
  /// None until all their faults have settled, or if there is no such check.
  std::optional<Window> window() const;

  const Needs& needs_;
  const FaultSchedule& faults_;
  Lab& lab_;
  Instant last_made_;
  bool last_has_ended_ = true;
  bool any_trouble_ = false;
  /// Successes in a row, and those of them that began after the deadline.
  size_t streak_ = 0;
  size_t late_streak_ = 0;
};

}  // namespace poolchaos
