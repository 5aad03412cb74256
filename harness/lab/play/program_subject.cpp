#include <csignal>

#include "harness/job/account.hpp"
#include "harness/lab/play/control.hpp"
#include "harness/lab/play/http_calls.hpp"
#include "harness/lab/play/subject.hpp"
#include "harness/os/installed.hpp"

namespace poolchaos {
namespace {

class ProgramSubject : public Subject {
 public:
  ProgramSubject(const Job& job, Lab& lab, Outbox& outbox, Timeline& timeline, ServerWatch& watch)
      : job_(job), lab_(lab), outbox_(outbox), timeline_(timeline), watch_(watch) {}

  void introduce(Names needed, Json& start) override {
    if (contains(needed, "cluster_events"))
      throw EarlyEnd{"skipped", "a program cannot be sent cluster events"};
    start["driver"] = {{"name", "program"}, {"command", job_.driver_command}};
    start["judged_by_wire"] = job_.scenario.is_judged_by_wire();
  }

  void open(FaultSchedule& faults, Json& /*start*/) override {
    if (job_.options.by_hand) control_.emplace(job_.scenario, lab_, faults);
    launch();
    if (job_.scenario.is_judged_by_wire()) return;
    calls_.emplace(job_.scenario, lab_, timeline_, faults);
    const Instant give_up = now() + job_.options.start_limit;
    for (const uint16_t port : job_.scenario.http_ports()) {
      while (!lab_.network.client().accepts(INADDR_LOOPBACK, port)) {
        if (!process_->running())
          throw PartFailed(kProgramLog, "the program {} before it listened on port {}",
                           process_->describe_exit(), port);
        if (now() >= give_up) {
          throw PartFailed(kProgramLog, "the program did not listen on port {} within {} (see --start-limit)",
                           port, describe(job_.options.start_limit));
        }
        lab_.loop.run_until([this] { return !process_->running(); }, 50ms);
      }
    }
  }

  void start() override {
    if (calls_) calls_->start();
  }

  void stop() override {
    stopped_ = true;
    control_.reset();
    if (calls_) calls_->stop();
  }

  void close() override {
    process_->signal(SIGTERM);
    lab_.loop.run_until([this] { return !process_->running(); }, kTimeToClose);
  }

  void notify(Json /*event*/) override { throw Error("a program cannot be sent cluster events"); }

  void shut_down() override {
    shutdown_began_ = now();
    if (calls_) calls_->start_no_more();
    process_->signal(SIGTERM);
  }

  bool idle() const override {
    return calls_ ? calls_->idle() && !(shutdown_began_ && process_->running()) : !process_->running();
  }
  bool over() const override { return !calls_ && !process_->running() && watch_.idle(); }
  size_t calls_under_way() const override { return calls_ ? calls_->under_way() : 0; }
  bool may_yet_exit() const override { return process_->running(); }
  pid_t process() const override { return process_->id(); }
  Instant last_call_ended() const override { return now(); }
  std::optional<Instant> oldest_call() const override {
    return calls_ ? calls_->oldest() : lab_.observer.flows().exchanges()->oldest();
  }

 private:
  void launch() {
    const Fd log = outbox_.open_log(kProgramLog);
    const bool has_terminal = job_.options.by_hand && ::isatty(STDIN_FILENO) != 0;
    const int output = has_terminal ? STDIN_FILENO : log.get();
    Command command{.arguments = job_.driver_command,
                    .environment = database_variables(job_.scenario),
                    .descriptors = {{1, output}, {2, output}},
                    .network = lab_.network.client().fd(),
                    .takes_terminal = has_terminal};
    if (job_.scenario.clock == "real") command.descriptors[0] = STDIN_FILENO;
    if (control_) {
      command.environment[kControlVariable] = kControlSocket;
      command.environment["PATH"] = fmt::format("{}:{}", own_executable().parent_path().string(),
                                                environment("PATH").value_or("/usr/bin:/bin"));
    }
    process_.emplace(lab_.loop, command, [this](const std::string& how) { on_exit(how); });
  }

  void on_exit(const std::string& how) {
    if (stopped_) return;
    lab_.observer.suspect(nullptr, true);
    if (!calls_ && !control_ && !lab_.observer.flows().client_has_tried() &&
        !lab_.resolver->has_failed_on_purpose()) {
      throw PartFailed(kProgramLog, "the program {} without connecting to {}", how, kDatabaseHost);
    }
    const bool obeyed = shutdown_began_ && process_->ended_by(SIGTERM);
    lab_.recorder.record("driver_exited", {{"succeeded", process_->succeeded() || obeyed},
                                           {"how", how},
                                           {"status", or_null(process_->exit_status())}});
    if (shutdown_began_) watch_.follow_exit(*shutdown_began_);
  }

  const Job& job_;
  Lab& lab_;
  Outbox& outbox_;
  Timeline& timeline_;
  ServerWatch& watch_;
  std::optional<Control> control_;
  std::optional<HttpCalls> calls_;
  std::optional<Process> process_;
  std::optional<Instant> shutdown_began_;
  bool stopped_ = false;
};

}  // namespace

std::unique_ptr<Subject> make_program_subject(const Job& job, Lab& lab, Outbox& outbox, Timeline& timeline,
                                              ServerWatch& watch) {
  return std::make_unique<ProgramSubject>(job, lab, outbox, timeline, watch);
}

}  // namespace poolchaos
