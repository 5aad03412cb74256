#pragma once

#include "harness/lab/play/lab.hpp"
#include "harness/subjects/service/answers.hpp"

// An app's requests are made before time zero, to learn what they do when nothing is wrong.
namespace poolchaos {

/// How long an app that answers first and writes later has to store a write.
inline constexpr Duration kTimeToStore = 10s;

struct HealthyRequest {
  HealthyAnswers answers;
  /// For each time that it was made, the statements that crossed the wire meanwhile.
  std::vector<std::vector<Statement>> transcripts;
  /// Why it cannot stand for its step; empty if it can.
  std::string flaw;
};

struct Rehearsal {
  /// By step. One that was not made has learnt nothing.
  std::map<std::string, HealthyRequest> requests{{"read", {}}, {"write", {}}, {"slow", {}}};
  /// Whether a write was stored only after its answer.
  bool stores_late = false;
  /// Whether the app's `written` did not list a write in time.
  bool missed_a_tag = false;
};

/// The tag of the write that has that position among a rehearsal's transcripts. No call has number 0.
inline std::string rehearsal_tag(size_t position) {
  return fmt::format("0.{}", position + 1);
}

/// Makes the read and the write twice each. If they do not succeed, the app would fail any scenario for a
/// reason that is no fault's, so this throws.
Rehearsal rehearse(const Scenario& scenario, Lab& lab);

/// Makes the slow request once, and sees whether it keeps a statement running.
HealthyRequest rehearse_slow(const Scenario& scenario, Lab& lab);

/// Throws if the rehearsal has shown that no request can stand for the scenario's slow steps.
void require_playable_steps(const Scenario& scenario, const Rehearsal& rehearsal, Lab& lab);

}  // namespace poolchaos
