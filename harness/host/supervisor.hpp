#pragma once

#include <functional>

#include "harness/history/history.hpp"
#include "harness/host/machines/machine.hpp"
#include "harness/host/plan.hpp"
#include "harness/job/job.hpp"
#include "harness/result/run_report.hpp"

namespace poolchaos {

/// How a run is followed while it lasts. Each is optional.
struct Progress {
  /// Each event, once the history holds it.
  std::function<void(const Event& event, const History& history)> on_event;
  /// Now and then, with the scenario's time and, on the warp clock, how many times faster than real time it
  /// runs.
  std::function<void(Duration elapsed, std::optional<double> speed_up, const History& history)> on_tick;
  /// Now and then before time zero, with the real time that the start has taken.
  std::function<void(Duration elapsed)> on_starting;
  /// What a program under test prints.
  std::function<void(std::string_view bytes)> on_output;
  /// In a batch, which needs it.
  std::function<void(const RunReport& report)> on_end;
};

/// Starts a lab for the run, writes its files as they come, and judges its history.
/// Whatever goes wrong is in the report; an interruption ends the run early and is noted there too.
RunReport supervise(const PlannedRun& run, const LabOptions& options, const WarpOptions& warp,
                    const Progress& progress);

/// As supervise(). Where the run finds that its fault has several things to aim at, this makes a run for
/// each, and the one that came out worst stands for the scenario, in its folder too.
RunReport supervise_each_turn(const PlannedRun& run, LabOptions options, const WarpOptions& warp,
                              const Progress& progress);

}  // namespace poolchaos
