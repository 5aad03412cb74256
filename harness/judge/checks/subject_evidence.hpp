#pragma once

#include "harness/judge/checks/check.hpp"
#include "harness/judge/diagnosis/call_story.hpp"

namespace poolchaos {

struct Impact;

/// What one kind of subject shows of itself, and so how checks apply to it. Like a check, it is a pure
/// function of a history.
class Evidence {
 public:
  virtual ~Evidence() = default;

  /// The check as it applies to this subject.
  virtual CheckSpec applied(CheckSpec spec, const Scenario& /*scenario*/) const { return spec; }
  /// What the check finds, unless this subject's evidence cannot carry that.
  virtual Finding judge(const CheckSpec& spec, const Scenario& scenario, const History& history,
                        const std::vector<Impact>& impacts) const = 0;
  /// Where the call waited, as far as this subject shows that.
  virtual Facts tell(const Inquiry& inquiry, const Call& call, Telling telling) const = 0;
  virtual Diagnosis explain(const Check& check, const Inquiry& inquiry, const Finding& failure,
                            const std::vector<Impact>& impacts) const = 0;
  /// Whether it has ended, although nothing told it to and no check expects that.
  virtual bool has_died(const Scenario& /*scenario*/, const History& /*history*/) const { return false; }
  /// Adds what only this kind has to tell.
  virtual void add_to(Result& /*result*/, const Scenario& /*scenario*/, const History& /*history*/) const {}
};

using KnownEvidence = Registered<std::shared_ptr<const Evidence>>;

inline const Evidence& evidence_of(const Scenario& scenario) {
  return *KnownEvidence::under(scenario.subject().name);
}

}  // namespace poolchaos
