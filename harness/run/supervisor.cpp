#include "harness/run/supervisor.hpp"

#include "harness/checks/judge.hpp"
#include "harness/lab/outbox.hpp"
#include "harness/os/interrupt.hpp"
#include "harness/run/run_folder.hpp"
#include "harness/run/sandbox.hpp"

namespace poolchaos {
namespace {

constexpr Duration kProgressTick = 100ms;
constexpr Duration kTimeToStop = 2s;
/// Beyond the lab's own limits, for a lab that is itself stuck.
constexpr Duration kLabSlack = 3min;
constexpr const char* kLabLog = "lab.log";

class Supervisor {
 public:
  Supervisor(const PlannedRun& run, const LabOptions& options, const Progress& progress)
      : job_(Job::prepare(*run.scenario, options)),
        progress_(progress),
        folder_(run.folder, *run.scenario),
        inbox_([this](const std::string& file, std::string_view bytes) { store(file, bytes); }) {}

  void run(RunReport& report) {
    const Instant began = now();
    start_lab();
    tick();
    const auto gone = [this] { return !lab_->running(); };
    bool in_time = true;
    try {
      in_time = loop_.run_until(gone, job_.options.start_limit * 2 + job_.scenario.duration + kLabSlack);
    } catch (const Interrupted& interrupted) {
      report.interrupted_by = interrupted.signal;
      orders_->write("stop\n");
      loop_.run_until(gone, kTimeToStop);
    }
    while (gone() && !files_->ended()) files_->drain();
    log_->drain();

    if (history_.end.is_null() && report.interrupted_by == 0) {
      throw Error("the lab {}{}", in_time ? lab_->describe_exit() : "is stuck", folder_.end_of_log(kLabLog));
    }
    const std::string reason = history_.end.is_null() ? "interrupted" : history_.end.at("reason");
    if (reason == "skipped") {
      report.why_skipped = history_.end.at("message");
      return;
    }
    if (reason == "error") {
      report.error = history_.end.at("message");
      if (history_.end.contains("log")) report.error += folder_.end_of_log(history_.end.at("log"));
    }
    report.result = judge_run(job_.scenario, history_);
    report.result["wall_s"] = to_seconds(now() - began);
    folder_.write_result(report.result);
  }

 private:
  void start_lab() {
    auto [ours, theirs] = make_socket_pair();
    Pipe log = make_pipe();
    Command command = in_namespaces("lab");
    command.descriptors = {{1, log.write.get()}, {2, log.write.get()}, {kLabChannel, theirs.get()}};
    try {
      lab_.emplace(loop_, command);
    } catch (const Error& problem) {
      throw Error("{}; `poolchaos doctor` says how to fix this", problem.what());
    }
    orders_.emplace(loop_, duplicate(ours.get()));
    orders_->write(job_.to_line());
    files_.emplace(loop_, std::move(ours), [this](std::string_view bytes) { inbox_.feed(bytes); });
    log_.emplace(loop_, std::move(log.read),
                 [this](std::string_view bytes) { folder_.append(kLabLog, bytes); });
  }

  void store(const std::string& file, std::string_view bytes) {
    folder_.append(file, bytes);
    if (file != "history.jsonl") return;
    lines_.feed(bytes, [this](std::string_view line) {
      const Json event = Json::parse(line);
      history_.add(event);
      last_event_ = now();
      progress_.on_event(event, history_);
    });
  }

  void tick() {
    if (last_event_) progress_.on_tick(history_.elapsed + (now() - *last_event_), history_);
    ticker_ = loop_.after(kProgressTick, [this] { tick(); });
  }

  Job job_;
  const Progress& progress_;
  RunFolder folder_;
  History history_;
  std::optional<Instant> last_event_;
  Inbox inbox_;
  LineSplitter lines_;
  EventLoop loop_;
  std::optional<Process> lab_;
  std::optional<Writer> orders_;
  std::optional<Reader> files_;
  std::optional<Reader> log_;
  EventLoop::Handle ticker_;
};

}  // namespace

RunReport supervise(const PlannedRun& run, const LabOptions& options, const Progress& progress) {
  RunReport report{.scenario = run.scenario_name, .pool = run.pool_name, .why_skipped = run.why_skipped};
  if (!run.scenario) return report;
  try {
    Supervisor(run, options, progress).run(report);
  } catch (const Interrupted& interrupted) {
    report.interrupted_by = interrupted.signal;
    report.why_skipped = "interrupted";
  } catch (const std::exception& problem) {
    report.error = problem.what();
  }
  return report;
}

}  // namespace poolchaos
