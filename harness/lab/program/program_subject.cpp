#include <csignal>

#include "harness/job/account.hpp"
#include "harness/lab/api/api.hpp"
#include "harness/lab/network/mounts.hpp"
#include "harness/lab/play/subject.hpp"
#include "harness/lab/program/app_probes.hpp"
#include "harness/lab/program/http_calls.hpp"
#include "harness/lab/program/last_output.hpp"
#include "harness/os/installed.hpp"
#include "harness/scenario/app.hpp"

namespace poolchaos {
namespace {

std::string why_never_triggered(const FaultSpec& fault) {
  const Trigger& trigger = *fault.on;
  if (trigger.is_mid_transaction)
    return fmt::format(
        R"(fault "{}" strikes in the middle of a transaction, and the wire showed none around the app's write)",
        fault.name);
  return fmt::format(R"(fault "{}" waits for {} {} of workload "{}", and the wire showed none)", fault.name,
                     trigger.before, trigger.nth, trigger.workload);
}

class ProgramSubject : public Subject {
 public:
  ProgramSubject(const Job& job, Lab& lab, Outbox& outbox, Timeline& timeline, ServerWatch& watch)
      : job_(job), lab_(lab), outbox_(outbox), timeline_(timeline), watch_(watch) {
    give_root_the_users_home();
  }

  void introduce(Names needed, Json& start) override {
    if (contains(needed, "cluster_events"))
      throw EarlyEnd{"skipped", "a program cannot be sent cluster events"};
    start["driver"] = {{"name", "program"}, {"command", job_.driver_command}};
    start["judged_by_wire"] = scenario_.is_judged_by_wire();
    if (can_verify_writes(scenario_)) start["verifies_writes"] = true;
    if (const auto [turns, target] = Targeting(scenario_, rehearsal_).turns(); turns > 1)
      start.update({{"turn", scenario_.turn}, {"turns", turns}, {"turns_at", target}});
  }

  /// An app that brings its own schema is first started on each of the other primaries.
  void prepare() override {
    if (!is_app() || app_has(scenario_, "setup")) return;
    for (const std::string& server : scenario_.own_server_names()) {
      if (scenario_.dns_to == Names{server} || scenario_.first_primary_of(server) != server) continue;
      lab_.start_resolver(scenario_, {server});
      launch();
      await_listening();
      rehearse(scenario_, lab_);
      process_.reset();
      await_ports_free();
      lab_.start_resolver(scenario_, scenario_.dns_to);
    }
  }

  void open(FaultSchedule& faults, Json& /*start*/) override {
    faults_ = &faults;
    api_.emplace(scenario_, lab_, faults, watch_);
    launch();
    if (scenario_.is_judged_by_wire()) return;
    calls_.emplace(scenario_, lab_, timeline_, faults, watch_, rehearsal_);
    await_listening();
    if (is_app() && job_.is_saved_listening()) rehearsal_ = rehearse(scenario_, lab_);
  }

  void calibrate() override {
    if (has_request(scenario_, "slow") && app_has(scenario_, "slow"))
      rehearsal_.requests["slow"] = rehearse_slow(scenario_, lab_);
    if (job_.needs.probe_capacity > 0s && app_has(scenario_, "slow"))
      capacity_ = measure_capacity(scenario_, lab_);
  }

  void start() override {
    if (calls_) calls_->start();
  }

  void stop() override {
    stopped_ = true;
    api_->close();
    if (calls_) calls_->stop();
  }

  void audit() override {
    for (size_t fault = 0; fault < scenario_.faults.size(); ++fault) {
      const auto& trigger = scenario_.faults[fault].on;
      if (!trigger || !trigger->is_on_the_wire || !trigger->sql.empty() || !faults_->is_waiting(fault) ||
          !calls_->all_succeeded())
        continue;
      throw EarlyEnd{"skipped", why_never_triggered(scenario_.faults[fault])};
    }
    // Under a fault at 0s there was no rehearsal to show whether it stores late.
    if (rehearsal_.stores_late || (can_verify_writes(scenario_) && !job_.is_saved_listening()))
      pause_for(lab_, kTimeToStore);
    if (capacity_ > 0) probe_capacity(scenario_, lab_, capacity_, job_.needs.probe_capacity);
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
  bool is_app() const { return scenario_.source.find("app") && !scenario_.is_judged_by_wire(); }

  void await_listening() {
    const Instant give_up = now() + job_.options.start_limit;
    for (const uint16_t port : scenario_.http_ports()) {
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

  void await_ports_free() {
    const Instant give_up = now() + 10s;
    for (const uint16_t port : scenario_.http_ports()) {
      while (lab_.network.client().accepts(INADDR_LOOPBACK, port)) {
        if (now() >= give_up) {
          throw PartFailed(kProgramLog,
                           R"(the program outlives its process, and so cannot be started for each )"
                           R"(server; give the app file a "setup")");
        }
        lab_.loop.run_until([] { return false; }, 50ms);
      }
    }
  }

  void launch() {
    const Fd log = outbox_.open_log(kProgramLog, std::bind_front(&LastOutput::feed, &last_output_));
    const bool has_terminal = job_.options.is_shell && ::isatty(STDIN_FILENO) != 0;
    const int output = has_terminal ? STDIN_FILENO : log.get();
    Command command{.arguments = job_.driver_command,
                    .environment = database_variables(scenario_),
                    .descriptors = {{1, output}, {2, output}},
                    .network = lab_.network.client().fd(),
                    .takes_terminal = has_terminal};
    if (scenario_.clock == "real") command.descriptors[0] = STDIN_FILENO;
    if (api_) command.environment[kApiVariable] = api_->url();
    // Last, so that it hides none of the user's programs.
    command.environment["PATH"] = fmt::format("{}:{}", environment("PATH").value_or("/usr/bin:/bin"),
                                              own_executable().parent_path().string());
    process_.emplace(lab_.loop, command, [this](const std::string& how) { on_exit(how); });
  }

  void on_exit(const std::string& how) {
    if (stopped_) return;
    lab_.observer.suspect(nullptr, true);
    if (scenario_.is_judged_by_wire() && !job_.options.asks_for_faults &&
        !lab_.observer.flows().client_has_tried() && !lab_.resolver->has_failed_on_purpose()) {
      throw PartFailed(kProgramLog, "the program {} without connecting to {}", how, kDatabaseHost);
    }
    const bool obeyed = shutdown_began_ && process_->ended_by(SIGTERM);
    outbox_.drain_logs();
    lab_.recorder.record("driver_exited", {{"succeeded", process_->succeeded() || obeyed},
                                           {"how", how},
                                           {"status", or_null(process_->exit_status())},
                                           {"signal", or_null(process_->fatal_signal())},
                                           {"output", last_output_.finish()}});
    if (shutdown_began_) watch_.follow_exit(*shutdown_began_);
  }

  const Job& job_;
  const Scenario& scenario_ = job_.scenario;
  Lab& lab_;
  Outbox& outbox_;
  Timeline& timeline_;
  ServerWatch& watch_;
  FaultSchedule* faults_ = nullptr;
  Rehearsal rehearsal_;
  LastOutput last_output_;
  std::optional<Api> api_;
  std::optional<HttpCalls> calls_;
  std::optional<Process> process_;
  std::optional<Instant> shutdown_began_;
  /// How many statements it ran at once before the workload; 0 if that is not known.
  long long capacity_ = 0;
  bool stopped_ = false;
};

}  // namespace

std::unique_ptr<Subject> make_program_subject(const Job& job, Lab& lab, Outbox& outbox, Timeline& timeline,
                                              ServerWatch& watch) {
  return std::make_unique<ProgramSubject>(job, lab, outbox, timeline, watch);
}

}  // namespace poolchaos
