#include "harness/host/batch.hpp"

#include <condition_variable>
#include <mutex>
#include <thread>

#include "harness/host/clocks.hpp"

namespace poolchaos {
namespace {

/// A program is still busy for a while after its first answers.
constexpr Duration kTimeToSettle = 2s;
/// No further lab that waits begins for this long after one has stalled.
constexpr Duration kCalmWanted = 5s;

class Batch {
 public:
  Batch(const std::vector<PlannedRun>& runs, const LabOptions& options, const WarpOptions& warp, size_t jobs,
        const BatchProgress& progress, bool stops_at_error)
      : runs_(runs),
        options_(options),
        warp_(warp),
        jobs_(jobs),
        progress_(progress),
        stops_at_error_(stops_at_error),
        reports_(runs.size()) {
    for (size_t i = 0; i < runs.size(); ++i) {
      const auto& scenario = runs[i].scenario;
      lengths_.push_back(scenario && scenario->clock == "real" ? std::optional(likely_length(*scenario))
                                                               : std::nullopt);
      queue_.push_back(i);
    }
    // A long run that began last would leave the other jobs idle.
    std::vector<std::pair<bool, Duration>> ranks;
    for (const PlannedRun& run : runs) {
      const bool is_ranked = run.scenario && (run.waits_in || (jobs > 1 && run.scenario->clock == "warp"));
      ranks.emplace_back(run.waits_in.has_value(), is_ranked ? likely_length(*run.scenario) : 0s);
    }
    std::ranges::stable_sort(queue_, std::greater(), [&](size_t i) { return ranks[i]; });
  }

  std::vector<RunReport> make() {
    std::unique_lock lock(mutex_);
    for (;; changed_.wait_for(lock, 200ms)) {
      std::erase_if(active_, [](const auto& each) { return each.second.has_ended; });
      while (goes_on_ && !queue_.empty() && has_room_for(runs_[queue_.front()])) begin_next();
      if (active_.empty()) break;
      if (progress_.on_status && runs_.size() > 1) progress_.on_status(status());
    }
    const int signal = interruption_of(reports_);
    std::ranges::sort(queue_, std::greater());
    for (const size_t i : queue_) {
      // So that an earlier result in its folder is not taken for this one's.
      PlannedRun skipped = runs_[i];
      if (std::exchange(skipped.scenario, std::nullopt)) skipped.why_skipped = kInterrupted;
      if (signal != 0) (reports_[i] = supervise(skipped, options_, warp_, {})).interrupted_by = signal;
      if (signal == 0) reports_.erase(reports_.begin() + static_cast<long>(i));
    }
    return std::move(reports_);
  }

 private:
  struct Active {
    Instant began = now();
    /// None while a lab is starting.
    std::optional<Instant> zero;
    bool has_ended = false;
    std::jthread thread;
  };

  bool has_room_for(const PlannedRun& run) const {
    size_t at_work = 0;
    long long memory = run.waits_in.value_or(0);
    for (const auto& [i, active] : active_) {
      if (!runs_[i].waits_in || !active.zero || now() < *active.zero + kTimeToSettle) ++at_work;
      memory += runs_[i].waits_in.value_or(0);
    }
    if (active_.empty()) return true;
    return at_work < jobs_ && (!run.waits_in || (memory <= memory_ && now() > last_stall_ + kCalmWanted));
  }

  void begin_next() {
    const size_t i = queue_.front();
    queue_.pop_front();
    active_[i].thread = std::jthread([this, i] {
      const Progress progress = followed(i);
      RunReport report = supervise_each_turn(runs_[i], options_, warp_, progress);
      if (progress.on_end) progress.on_end(report);
      const std::lock_guard lock(mutex_);
      if (report.interrupted_by != 0 || (stops_at_error_ && !report.error.empty())) goes_on_ = false;
      if (report.result && !lengths_[i]) warp_times_.push_back(now() - active_.at(i).began);
      reports_[i] = std::move(report);
      active_.at(i).has_ended = true;
      changed_.notify_one();
    });
  }

  Progress followed(size_t i) {
    Progress progress = progress_.follow ? progress_.follow(runs_[i]) : Progress();
    progress.on_event = [this, i, then = progress.on_event](const Event& event, const History& history) {
      if (event.is("start") || event.is("end") || event.is("late")) {
        const std::lock_guard lock(mutex_);
        if (!event.is("late")) active_.at(i).zero = event.is("start") ? std::optional(now()) : std::nullopt;
        if (event.is("late") && lengths_[i] && event.time("by_s") > kLeastTolerance) last_stall_ = now();
      }
      if (then) then(event, history);
    };
    return progress;
  }

  /// A warp run is taken to be as long as those before it.
  BatchStatus status() const {
    BatchStatus status{runs_.size() - queue_.size() - active_.size(), runs_.size()};
    Duration usual{};
    for (const Duration each : warp_times_) usual += each / std::ssize(warp_times_);
    Duration longest{};
    Duration work{};
    bool is_known = true;
    const auto add = [&](size_t i, Duration spent) {
      const Duration left =
          runs_[i].scenario ? std::max<Duration>(lengths_[i].value_or(usual) - spent, 1s) : 0s;
      is_known = is_known && (lengths_[i] || !warp_times_.empty() || !runs_[i].scenario);
      longest = std::max(longest, left);
      if (!runs_[i].waits_in) work += left;
    };
    for (const size_t i : queue_) add(i, 0s);
    for (const auto& [i, active] : active_) {
      const bool has_namesakes =
          std::ranges::count(runs_, runs_[i].scenario_name, &PlannedRun::scenario_name) > 1;
      status.running.push_back(has_namesakes ? runs_[i].blank_report().title() : runs_[i].scenario_name);
      add(i, now() - (lengths_[i] ? active.zero.value_or(now()) : active.began));
    }
    if (is_known) status.left = std::max(longest, work / static_cast<long>(jobs_));
    return status;
  }

  const std::vector<PlannedRun>& runs_;
  const LabOptions& options_;
  const WarpOptions& warp_;
  size_t jobs_;
  const BatchProgress& progress_;
  bool stops_at_error_;
  /// Of the runs on the real clock.
  std::vector<std::optional<Duration>> lengths_;
  long long memory_ = memory_for_labs();

  /// It guards all below.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<RunReport> reports_;
  std::deque<size_t> queue_;
  std::vector<Duration> warp_times_;
  Instant last_stall_ = Instant::min();
  bool goes_on_ = true;
  std::map<size_t, Active> active_;
};

}  // namespace

std::vector<RunReport> run_batch(const std::vector<PlannedRun>& runs, const LabOptions& options,
                                 const WarpOptions& warp, size_t jobs, const BatchProgress& progress,
                                 bool stops_at_error) {
  return Batch(runs, options, warp, jobs, progress, stops_at_error).make();
}

}  // namespace poolchaos
