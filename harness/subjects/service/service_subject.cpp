#include <netinet/in.h>

#include "harness/scenario/app.hpp"
#include "harness/subjects/program/program_subject.hpp"
#include "harness/subjects/service/app_probes.hpp"
#include "harness/subjects/service/request_player.hpp"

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

/// A program that `http` workloads drive, which may stand for a scenario's steps.
class ServiceSubject : public ProgramSubject {
 public:
  using ProgramSubject::ProgramSubject;

  void introduce(Names needed, Json& start) override {
    ProgramSubject::introduce(needed, start);
    if (can_verify_writes(scenario_)) start["verifies_writes"] = true;
    if (rehearsal_.missed_a_tag)
      start["warnings"].push_back(fmt::format(
          R"(the app's "written" did not list a write within {}; unless it does later, no write can count as stored)",
          describe(kTimeToStore)));
    if (const auto [turns, target] = Targeting(scenario_, rehearsal_).turns(); turns > 1)
      start.update({{"turn", scenario_.turn}, {"turns", turns}, {"turns_at", target}});
  }

  /// An app that brings its own schema is first started on each of the other primaries.
  void prepare() override {
    if (!is_app() || app_has(scenario_, "setup")) return;
    for (const std::string& server : scenario_.own_server_names()) {
      if (scenario_.target().to == Names{server} || scenario_.first_primary_of(server) != server) continue;
      lab_.start_resolver(scenario_, {server});
      launch();
      await_listening();
      rehearse(scenario_, lab_);
      process_.reset();
      await_ports_free();
      lab_.start_resolver(scenario_, scenario_.target().to);
    }
  }

  void open(FaultSchedule& faults, Json& /*start*/) override {
    faults_ = &faults;
    api_.emplace(scenario_, lab_, faults, site_.watch);
    launch();
    player_.emplace(site_, faults, rehearsal_);
    await_listening();
    if (is_app() && job_.is_saved_listening()) rehearsal_ = rehearse(scenario_, lab_);
  }

  void calibrate() override {
    if (has_request(scenario_, "slow") && app_has(scenario_, "slow"))
      rehearsal_.requests["slow"] = rehearse_slow(scenario_, lab_);
    if (job_.is_saved_listening()) require_playable_steps(scenario_, rehearsal_, lab_);
    if (job_.needs.probe_capacity > 0s && app_has(scenario_, "slow"))
      capacity_ = measure_capacity(scenario_, lab_);
  }

  void stop() override {
    ProgramSubject::stop();
    player_->stop();
  }

  void audit() override {
    for (size_t fault = 0; fault < scenario_.faults.size(); ++fault) {
      const auto& trigger = scenario_.faults[fault].on;
      if (!trigger || !trigger->is_on_the_wire || !trigger->sql.empty() || !faults_->is_waiting(fault) ||
          !player_->all_succeeded())
        continue;
      throw EarlyEnd{"skipped", why_never_triggered(scenario_.faults[fault])};
    }
    // Under a fault at 0s there was no rehearsal to show whether it stores late.
    if (rehearsal_.stores_late || (can_verify_writes(scenario_) && !job_.is_saved_listening()))
      pause_for(lab_, kTimeToStore);
    if (capacity_ > 0) probe_capacity(scenario_, lab_, capacity_, job_.needs.probe_capacity);
  }

  void shut_down() override {
    player_->start_no_more();
    ProgramSubject::shut_down();
  }

  bool idle() const override { return player_->idle() && !(shutdown_began_ && process_->running()); }
  bool over() const override { return false; }
  Player* player() override { return &*player_; }
  // NOLINTNEXTLINE(bugprone-parent-virtual-call): its calls are the player's requests, not the wire's.
  std::optional<Instant> oldest_call() override { return Subject::oldest_call(); }

 private:
  bool must_connect() const override { return false; }
  bool is_app() const { return scenario_.source.find("app").has_value(); }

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

  FaultSchedule* faults_ = nullptr;
  Rehearsal rehearsal_;
  std::optional<RequestPlayer> player_;
  /// How many statements it ran at once before the workload; 0 if that is not known.
  long long capacity_ = 0;
};

const KnownSubject kServiceSubject("service", construct_subject<ServiceSubject>);

}  // namespace

}  // namespace poolchaos
