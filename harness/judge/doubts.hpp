#pragma once

#include "harness/judge/checks/check.hpp"
#include "harness/judge/fault_hits.hpp"

namespace poolchaos {

/// A way in which what ran was not the scenario as written. No check can pass then.
struct Doubt {
  std::string reason;
  /// From then on it may itself have caused a failure.
  Duration since = Duration::max();
  /// What it cannot explain all the same: a call that outlasted its limit.
  bool spares_overruns = false;
  /// Whether something did not happen, so that calls could not end as the scenario describes.
  bool is_an_omission = false;

  /// Whether the check's failure is certain in spite of it.
  bool lets_stand(const CheckSpec& check, const Finding& failure) const;
};

/// The weightiest first.
std::vector<Doubt> doubts_about(const Scenario& scenario, const History& history,
                                const std::vector<Impact>& impacts);

}  // namespace poolchaos
