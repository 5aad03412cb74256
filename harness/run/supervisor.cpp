#include "harness/run/supervisor.hpp"

#include "harness/lab/outbox.hpp"
#include "harness/os/interrupt.hpp"
#include "harness/os/terminal_relay.hpp"
#include "harness/results/secrets.hpp"
#include "harness/results/stored_runs.hpp"
#include "harness/run/account.hpp"
#include "harness/run/outside.hpp"
#include "harness/run/program_subject.hpp"
#include "harness/run/run_folder.hpp"
#include "harness/run/sandbox.hpp"

namespace poolchaos {
namespace {

constexpr Duration kProgressTick = 100ms;
constexpr Duration kTimeToStop = 2s;
/// Beyond the lab's own limits, for a lab that is itself stuck.
constexpr Duration kLabSlack = 3min;

/// The lab's own password is public.
Names external_passwords(const Scenario& scenario) {
  return scenario.first_server(ServerSpec::Kind::external) != nullptr ? Names{account_of(scenario).password}
                                                                      : Names();
}

class Supervisor {
 public:
  Supervisor(const PlannedRun& run, const LabOptions& options, const WarpOptions& warp,
             const Progress& progress)
      : job_(Job::prepare(*run.scenario, options, run.repeat)),
        secrets_(run.scenario->source.json(), external_passwords(*run.scenario)),
        outside_(run.scenario->first_server(ServerSpec::Kind::external) != nullptr
                     ? std::make_unique<Outside>(*run.scenario)
                     : nullptr),
        guest_(run.scenario->clock == "warp" ? std::optional(Guest::prepare(warp)) : std::nullopt),
        limit_(guest_ ? warp.wall_limit : options.start_limit * 2 + run.scenario->duration + kLabSlack),
        log_name_(guest_ ? "console.log" : "lab.log"),
        progress_(progress),
        folder_(run.folder, secrets_.hide_in(run.scenario->source.json())),
        history_(run.folder),
        inbox_([this](const std::string& file, std::string_view bytes) { store(file, bytes); }) {}

  void run(RunReport& report) {
    const Instant began = now();
    start_lab();
    tick();
    // A guest does not stop by itself, since that could lose the end of its output.
    const auto gone = [this] { return !lab_->running() || (guest_ && has_all_output_); };
    bool in_time = true;
    try {
      in_time = loop_.run_until(gone, limit_);
    } catch (const Interrupted& interrupted) {
      report.interrupted_by = interrupted.signal;
      orders_->write("stop\n");
      loop_.run_until(gone, kTimeToStop);
    }
    while (!lab_->running() && !files_->ended()) files_->drain();
    log_->drain();
    terminal_.reset();
    if (!faults_by_hand_.is_null()) adopt_faults_by_hand(report.folder);

    if (history_.end.is_null() && report.interrupted_by == 0) {
      throw Error("{}{}", describe_breakdown(in_time), end_of_log(report.folder / log_name_));
    }
    report.inputs = secrets_.hide_in(job_.scenario.source.json());
    conclude_run(job_.scenario, history_, to_seconds(now() - began), report);
    if (report.error.empty() && report.interrupted_by == 0 && !report.result.is_null())
      folder_.discard_earlier();
  }

 private:
  std::string describe_breakdown(bool in_time) const {
    if (!guest_) return "the lab " + (in_time ? lab_->describe_exit() : "is stuck");
    if (in_time) return "the guest crashed: QEMU " + lab_->describe_exit();
    return fmt::format("the guest reached the wall-time limit of {} at {} of the scenario (see --wall-limit)",
                       describe(limit_), describe(std::max(told_time_, history_.elapsed)));
  }

  /// The stored scenario must be the one that ran.
  void adopt_faults_by_hand(const Path& folder) {
    Json whole = job_.scenario.source.json();
    whole["faults"] = faults_by_hand_;
    job_.scenario = read_resolved(whole, folder / "scenario.json");
    write_whole(folder / "scenario.json", to_text(secrets_.hide_in(whole), 2) + "\n");
  }

  void start_lab() {
    auto [ours, theirs] = make_socket_pair();
    Pipe log = make_pipe();
    Command command = guest_ ? guest_->command : in_namespaces("lab");
    command.descriptors.insert({{1, log.write.get()}, {2, log.write.get()}, {kLabChannel, theirs.get()}});
    if (outside_) command.descriptors[kOutsideChannel] = outside_->lab_end();
    if (job_.options.by_hand && ::isatty(STDIN_FILENO) != 0) {
      command.descriptors[STDIN_FILENO] = terminal_.emplace(loop_).childs_end();
    } else if (job_.options.passes_input && !guest_ && ::isatty(STDIN_FILENO) == 0) {
      command.descriptors[STDIN_FILENO] = STDIN_FILENO;
    }
    if (guest_) folder_.append(log_name_, "");
    try {
      lab_.emplace(loop_, command);
    } catch (const Error& problem) {
      throw Error("{}; `poolchaos doctor` says how to fix this", problem.what());
    }
    orders_.emplace(loop_, duplicate(ours.get()));
    orders_->write((guest_ ? guest_->order : "") + job_.to_line());
    files_.emplace(loop_, std::move(ours), [this](std::string_view bytes) { inbox_.feed(bytes); });
    log_.emplace(loop_, std::move(log.read),
                 [this](std::string_view bytes) { folder_.append(log_name_, bytes); });
  }

  void store(const std::string& file, std::string_view bytes) {
    if (file == Outbox::kEnd) {
      has_all_output_ = true;
    } else if (file == Outbox::kTime) {
      LineSplitter().feed(bytes,
                          [this](std::string_view line) { told_time_ = from_seconds(Json::parse(line)); });
    } else if (file == "history.jsonl") {
      store_events(bytes);
    } else {
      const std::string safe =
          file.ends_with(".log") ? secrets_.hide_in_text(std::string(bytes)) : std::string(bytes);
      folder_.append(file, safe);
      if (file == kProgramLog && progress_.on_output) progress_.on_output(safe);
    }
  }

  void store_events(std::string_view bytes) {
    std::string stored;
    lines_.feed(bytes, [&](std::string_view line) {
      // The first event has the settings that the pool really used.
      const std::string safe = !last_event_ || secrets_.appear_in(line)
                                   ? to_text(secrets_.hide_in(Json::parse(line)))
                                   : std::string(line);
      stored += safe + "\n";
      if (!last_event_) first_event_ = now();
      last_event_ = now();
    });
    // What the user has been told of must already be in the file.
    folder_.append("history.jsonl", stored);
    LineSplitter().feed(stored, [this](std::string_view line) {
      event_.read(line);
      history_.add(event_);
      if (event_.kind() == "fault_by_hand")
        faults_by_hand_[event_.integer("position")] = event_.json().at("spec");
      if (progress_.on_event) progress_.on_event(event_, history_);
    });
  }

  void tick() {
    if (terminal_) terminal_->follow_window();
    if (last_event_ && progress_.on_tick) tell_time();
    ticker_ = loop_.after(kProgressTick, [this] { tick(); });
  }

  void tell_time() const {
    if (guest_) {
      const Duration elapsed = std::max(told_time_, history_.elapsed);
      progress_.on_tick(elapsed, to_seconds(elapsed) / to_seconds(now() - first_event_ + 1us), history_);
    } else {
      progress_.on_tick(history_.elapsed + (now() - *last_event_), std::nullopt, history_);
    }
  }

  Job job_;
  Secrets secrets_;
  std::unique_ptr<Outside> outside_;
  std::optional<Guest> guest_;
  Duration limit_;
  std::string log_name_;
  const Progress& progress_;
  RunFolder folder_;
  History history_;
  Json faults_by_hand_;
  Event event_;
  std::optional<Instant> last_event_;
  Instant first_event_;
  Duration told_time_{};
  bool has_all_output_ = false;
  Inbox inbox_;
  LineSplitter lines_;
  EventLoop loop_;
  std::optional<TerminalRelay> terminal_;
  std::optional<Process> lab_;
  std::optional<Writer> orders_;
  std::optional<Reader> files_;
  std::optional<Reader> log_;
  EventLoop::Handle ticker_;
};

}  // namespace

RunReport supervise(const PlannedRun& run, const LabOptions& options, const WarpOptions& warp,
                    const Progress& progress) {
  RunReport report = run.blank_report();
  if (!run.scenario) return report;
  try {
    Supervisor(run, options, warp, progress).run(report);
  } catch (const Interrupted& interrupted) {
    report.interrupted_by = interrupted.signal;
    report.why_skipped = "interrupted";
  } catch (const std::exception& problem) {
    report.error = problem.what();
  }
  return report;
}

}  // namespace poolchaos
