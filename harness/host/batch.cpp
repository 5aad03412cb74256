#include <atomic>
#include <thread>

#include "harness/host/supervisor.hpp"

namespace poolchaos {

std::vector<RunReport> run_batch(const std::vector<PlannedRun>& runs, const LabOptions& options,
                                 const WarpOptions& warp, size_t jobs, const Follower& follow,
                                 bool stops_at_error) {
  std::vector<RunReport> reports(runs.size());
  std::atomic<size_t> next = 0;
  std::atomic<bool> goes_on = true;
  const auto work = [&] {
    while (goes_on) {
      const size_t i = next++;
      if (i >= runs.size()) return;
      const Progress progress = follow(runs[i]);
      reports[i] = supervise_each_turn(runs[i], options, warp, progress);
      progress.on_end(reports[i]);
      if (reports[i].interrupted_by != 0 || (stops_at_error && !reports[i].error.empty())) goes_on = false;
    }
  };
  {
    std::vector<std::jthread> others(std::max<size_t>(std::min(jobs, runs.size()), 1) - 1);
    for (std::jthread& thread : others) thread = std::jthread(work);
    work();
  }
  reports.resize(std::min<size_t>(next, runs.size()));
  const int signal = interruption_of(reports);
  while (signal != 0 && reports.size() < runs.size()) {
    // So that an earlier result in its folder is not taken for this one's.
    PlannedRun skipped = runs[reports.size()];
    if (std::exchange(skipped.scenario, std::nullopt)) skipped.why_skipped = kInterrupted;
    reports.emplace_back(supervise(skipped, options, warp, {})).interrupted_by = signal;
  }
  return reports;
}

}  // namespace poolchaos
