#include "harness/run/batch.hpp"

#include <atomic>
#include <thread>

#include "reports/terminal.hpp"

namespace poolchaos {

std::vector<RunReport> run_batch(const std::vector<PlannedRun>& runs, const LabOptions& options,
                                 const WarpOptions& warp, size_t jobs,
                                 const std::function<bool(const RunReport&)>& tell) {
  std::vector<RunReport> reports(runs.size());
  std::atomic<size_t> next = 0;
  std::atomic<bool> goes_on = true;
  const auto work = [&] {
    Terminal terminal(/*is_shared=*/jobs > 1);
    const Progress progress{
        [&](const Event& event, const History& history) { terminal.show(event, history); },
        [&](Duration elapsed, std::optional<double> speed_up, const History& history) {
          terminal.show_status(elapsed, speed_up, history);
        },
        [&](std::string_view bytes) { terminal.show_output(bytes); }};
    while (goes_on) {
      const size_t i = next++;
      if (i >= runs.size()) return;
      if (!tell) terminal.begin(runs[i].blank_report().title());
      reports[i] = supervise(runs[i], options, warp, tell ? Progress() : progress);
      if (!tell) terminal.conclude(reports[i]);
      if (reports[i].interrupted_by != 0 || (tell && !tell(reports[i]))) goes_on = false;
    }
  };
  {
    std::vector<std::jthread> others(std::max<size_t>(std::min(jobs, runs.size()), 1) - 1);
    for (std::jthread& thread : others) thread = std::jthread(work);
    work();
  }
  reports.resize(std::min<size_t>(next, runs.size()));
  return reports;
}

}  // namespace poolchaos
