#pragma once

#include <functional>

#include "harness/history/history.hpp"
#include "harness/run/job.hpp"
#include "harness/run/plan.hpp"
#include "harness/warp/guest.hpp"
#include "reports/run_report.hpp"

namespace poolchaos {

/// How a run is followed while it lasts. Each is optional.
struct Progress {
  /// Each event, once the history holds it.
  std::function<void(const Event& event, const History& history)> on_event;
  /// Now and then, with the scenario's time and, on the warp clock, how many times faster than real time it
  /// runs.
  std::function<void(Duration elapsed, std::optional<double> speed_up, const History& history)> on_tick;
  /// What a program under test prints.
  std::function<void(std::string_view bytes)> on_output;
};

/// Starts a lab for the run, writes its files as they come, and judges its history.
/// Whatever goes wrong is in the report; an interruption ends the run early and is noted there too.
RunReport supervise(const PlannedRun& run, const LabOptions& options, const WarpOptions& warp,
                    const Progress& progress);

}  // namespace poolchaos
