#pragma once

#include <functional>

#include "harness/history/history.hpp"
#include "harness/run/job.hpp"
#include "harness/run/plan.hpp"
#include "reports/run_report.hpp"

namespace poolchaos {

/// How a run is followed while it lasts.
struct Progress {
  /// Each event, once the history holds it.
  std::function<void(const Json& event, const History& history)> on_event;
  /// Now and then, with the scenario's time.
  std::function<void(Duration elapsed, const History& history)> on_tick;
};

/// Starts a lab for the run, writes its files as they come, and judges its history.
/// Whatever goes wrong is in the report; an interruption ends the run early and is noted there too.
RunReport supervise(const PlannedRun& run, const LabOptions& options, const Progress& progress);

}  // namespace poolchaos
