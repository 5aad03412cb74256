#include "harness/lab/runner.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>
#include <ranges>

#include "harness/job/account.hpp"
#include "harness/job/guest_contract.hpp"
#include "harness/lab/early_stop.hpp"
#include "harness/lab/hang_watch.hpp"
#include "harness/lab/memory_watch.hpp"
#include "harness/lab/network/mounts.hpp"
#include "harness/lab/orders.hpp"
#include "harness/lab/play/failover_watch.hpp"
#include "harness/lab/play/headroom.hpp"
#include "harness/lab/play/publisher.hpp"
#include "harness/lab/play/replication.hpp"
#include "harness/lab/play/stored_writes.hpp"
#include "harness/lab/pulse.hpp"
#include "harness/lab/usage.hpp"
#include "harness/os/namespaces.hpp"

namespace poolchaos {
namespace {

constexpr const char* kWarmUpVariable = "POOLCHAOS_WARM_UP";

/// One run, from an empty namespace to the end of its history.
class Runner {
 public:
  Runner(EventLoop& loop, Outbox& outbox, Orders& orders)
      : loop_(loop),
        outbox_(outbox),
        orders_(orders),
        recorder_([this](std::string_view line) {
          if (!ended_) outbox_.append("history.jsonl", line);
        }),
        timeline_(loop, recorder_),
        headroom_(job_.process_ids) {
    name_the_run();
  }

  void run() {
    try {
      start_parts();
      if (!job_.is_saved_listening()) pass_checkpoint();
      introduce();
      if (scenario_.fails_over_by_itself()) failover_.emplace(job_, *lab_);
      set_up_servers();
      start_replication(scenario_, *lab_, job_.options.start_limit);
      if (failover_) failover_->arm();
      subject_->prepare();
      if (!job_.is_saved_listening()) faults_->install_initial();
      subject_->open(*faults_, start_);
      if (job_.is_saved_listening()) {
        pass_checkpoint();
        introduce();
        subject_->calibrate();
        faults_->install_initial();
      }
      if (Player* const player = subject_->player()) player->get_ready();
      recorder_.begin(now(), start_);
      const char* reason = play();
      end_workload();
      audit();
      end({{"reason", reason}});
      subject_->close();
    } catch (const EarlyEnd& early) {
      if (recorder_.begun() && !workload_ended_) end_workload();
      end({{"reason", early.reason}, {"message", early.message}});
    } catch (const PartFailed& failure) {
      end({{"reason", "error"}, {"message", failure.what()}, {"log", failure.log}});
    } catch (const NamespacesRefused& refusal) {
      end({{"reason", "error"}, {"message", explain_refusal(examine_host(), refusal.what())}});
    } catch (const std::exception& problem) {
      end({{"reason", "error"}, {"message", problem.what()}});
    }
  }

 private:
  void name_the_run() {
    start_.update({{"version", 1},
                   {"scenario", scenario_.name},
                   {"pool", scenario_.pools.front().name},
                   {"clock", scenario_.clock},
                   {"seed", scenario_.seed},
                   {"repeat", job_.repeat > 0 ? Json(job_.repeat) : Json()},
                   {"start", orders_.is_restored() ? "saved" : "cold"}});
  }

  /// Only the job's saved_inputs() may have acted before this, since the job is then another.
  void pass_checkpoint() {
    orders_.offer_machine_for_saving();
    name_the_run();
    lab_->take_on(job_);
  }

  void start_parts() {
    mount_lab_files(scenario_.server_names());
    if (scenario_.clock == "real") spread_process_ids(job_.process_ids);
    lab_.emplace(loop_, outbox_, recorder_, job_);
    watch_.emplace(*lab_, job_);
    // A driver otherwise starts while the servers do.
    if (!orders_.is_to_be_saved()) start_subject();
    const Duration limit =
        job_.options.start_limit *
        std::ranges::max(scenario_.dependencies | std::views::transform([](const Dependency& each) {
                           return each.engine_kind().slowness;
                         }));
    const auto starting = [this] {
      return std::find_if(lab_->servers.begin(), lab_->servers.end(),
                          [](const Server& each) { return !each.ready(); });
    };
    loop_.run_until([&] { return starting() == lab_->servers.end(); }, limit);
    if (const auto server = starting(); server != lab_->servers.end()) {
      throw PartFailed(server->log_name(), "server \"{}\" was not ready within {} ({})", server->name(),
                       describe(limit), server->problem().empty() ? "it does not answer" : server->problem());
    }
    if (orders_.is_to_be_saved()) {
      offer_warm_up();
      start_subject();
      ::unsetenv(kWarmUpVariable);
    }
    subject_->await_start();
  }

  void start_subject() { subject_ = KnownSubject::under(scenario_.subject().name)(site()); }

  SubjectSite site() { return {job_, *lab_, outbox_, timeline_, *watch_}; }

  /// See docs/reference/driver-protocol.md. With settings of the user's, a login might leave something
  /// behind.
  void offer_warm_up() const {
    if (scenario_.has_declared_dependencies()) return;
    const Account account = account_of(scenario_, scenario_.target());
    Json database{{"name", account.database}, {"user", account.user}, {"password", account.password}};
    if (lab_->servers.front().is_own() && scenario_.servers.front().settings.empty())
      database["socket"] = lab_->servers.front().socket().string();
    ::setenv(kWarmUpVariable, to_text(database).c_str(), 1);
  }

  void introduce() {
    start_.update(lab_->describe(scenario_));
    faults_.emplace(scenario_, *lab_, timeline_, *subject_);
    subject_->introduce(faults_->capabilities(), start_);
  }

  void set_up_servers() {
    for (size_t i = 0; i < scenario_.servers.size(); ++i) {
      if (lab_->servers[i].is_own() && scenario_.servers[i].source().empty())
        lab_->servers[i].set_up(subject_->setup_sql());
    }
  }

  /// Gives the reason why it ended.
  const char* play() {
    const Instant end = recorder_.zero() + scenario_.duration;
    timeline_.end_at(end);
    if (!needs_.measure_memory_at.empty())
      memory_.emplace(loop_, recorder_, subject_->process(), scenario_.duration, needs_.measure_memory_at);
    watch_->start();
    faults_->start();
    if (failover_) failover_->start(*faults_);
    if (!needs_.messages.empty()) publisher_.emplace(job_, *lab_, timeline_, *faults_);
    Player* const player = subject_->player();
    if (player != nullptr) {
      player->start();
      early_stop_.emplace(site(), *faults_, *player);
    }
    if (job_.options.measures_usage) measure_usage();
    if (scenario_.on_hang) hang_watch_.emplace(*scenario_.on_hang, scenario_, *lab_, *subject_);
    pulse_.emplace(loop_, outbox_, recorder_, scenario_.clock == "warp");
    const auto keep_within_limits = [this, player] {
      headroom_.look(player != nullptr ? player->calls_under_way().size() : 0,
                     lab_->observer.flows().open().size(), subject_->process());
    };
    timeline_.on_call(keep_within_limits);
    const auto is_stopped = [this] { return early_stop_ && early_stop_->is_due(); };
    const auto finished = [&] {
      keep_within_limits();
      if (is_stopped()) return true;
      return !needs_.whole_duration &&
             (subject_->over() || (timeline_.empty() && subject_->idle() && faults_->idle() &&
                                   !faults_->any_under_way() && watch_->idle()));
    };
    if (!loop_.run_until(finished, end - now())) {
      recorder_.note_lateness(end);
      return "duration";
    }
    if (is_stopped()) return "stopped";
    loop_.run_until([this] { return !subject_->may_yet_exit(); },
                    std::min(recorder_.zero() + needs_.await_exit, end) - now());
    loop_.run_until([] { return false; }, std::min(subject_->last_call_ended() + needs_.linger, end) - now());
    return "done";
  }

  void measure_usage() {
    recorder_.record("usage", usage_of_lab());
    usage_timer_ = loop_.after(1s, [this] { measure_usage(); });
  }

  void end_workload() {
    workload_ended_ = true;
    if (early_stop_) early_stop_->finish();
    subject_->stop();
    faults_->finish();
    if (failover_) failover_->finish();
    if (memory_) memory_->sample();
    memory_.reset();
    lab_->observer.finish();
    recorder_.record("workload_end", {});
  }

  void audit() {
    if (hang_watch_) hang_watch_->finish();
    watch_->finish();
    loop_.run_until([this] { return watch_->idle(); }, 2min);
    subject_->audit();
    if (needs_.audit_writes) audit_writes(scenario_, *lab_, job_.options.start_limit);
  }

  void end(Json fields) {
    if (!recorder_.begun()) recorder_.begin(now(), start_);
    recorder_.record("end", std::move(fields));
    ended_ = true;
  }

  EventLoop& loop_;
  Outbox& outbox_;
  Orders& orders_;
  const Job& job_ = orders_.job();
  const Scenario& scenario_ = job_.scenario;
  const Needs& needs_ = job_.needs;
  bool ended_ = false;
  bool workload_ended_ = false;
  Recorder recorder_;
  Timeline timeline_;
  Headroom headroom_;
  Json start_ = Json::object();
  std::optional<Lab> lab_;

  std::optional<MemoryWatch> memory_;
  std::optional<ServerWatch> watch_;
  std::unique_ptr<Subject> subject_;
  std::optional<FaultSchedule> faults_;
  std::optional<FailoverWatch> failover_;
  std::optional<Publisher> publisher_;
  std::optional<HangWatch> hang_watch_;
  std::optional<Pulse> pulse_;
  std::optional<EarlyStop> early_stop_;
  EventLoop::Handle usage_timer_;
};

void allow_many_descriptors() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::min<rlim_t>(limit.rlim_max, 65536);
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

void run_lab(Fd channel) {
  // Before anything else can get that number.
  const bool is_to_be_saved = ::fcntl(kCheckpoint, F_GETFD) >= 0;
  allow_many_descriptors();
  EventLoop loop;
  Outbox outbox(loop, duplicate(channel.get()));
  Orders orders(loop, outbox, std::move(channel), is_to_be_saved);
  Runner runner(loop, outbox, orders);
  runner.run();
  orders.send_files_seen();
  const bool sends_changes = orders.job().sends_changes();
  outbox.finish(!sends_changes);
  // Nothing is taken apart: the kernel does that faster, and does it even after SIGKILL.
  ::_exit(sends_changes ? kSendChanges : 0);
}

}  // namespace poolchaos
