#pragma once

#include "harness/judge/diagnosis/sentences.hpp"
#include "harness/judge/diagnosis/settings.hpp"
#include "harness/scenario/scenario.hpp"

namespace poolchaos {

/// What every part of a diagnosis goes by.
struct Inquiry {
  const Scenario& scenario;
  const History& history;
  Settings settings;
  /// How long the check lets a call take, if it is about that.
  std::optional<Duration> limit;

  /// The position of the latest fault with that effect that was in force at some moment from `from` to `to`.
  std::optional<size_t> in_force(Effect effect, Duration from, Duration to) const {
    std::optional<size_t> found;
    for (const auto& [index, record] : history.faults) {
      if (!record.overlaps(from, to) || !scenario.faults.at(index).does(effect)) continue;
      if (!found || record.installed >= history.faults.at(*found).installed) found = index;
    }
    return found;
  }
};

/// Anything shorter is not called a wait.
inline constexpr Duration kWorthCallingAWait = 200ms;

}  // namespace poolchaos
