#include "harness/run/runner.hpp"

#include <sys/resource.h>

#include <algorithm>

#include "harness/checks/judge.hpp"
#include "harness/lab/mounts.hpp"
#include "harness/run/application.hpp"
#include "harness/run/audit.hpp"
#include "harness/run/memory_watch.hpp"
#include "harness/run/pulse.hpp"
#include "harness/run/statements.hpp"

namespace poolchaos {
namespace {

constexpr Duration kTimeToClose = 500ms;

/// Ends a run early, and is no error.
struct EarlyEnd {
  std::string reason;
  std::string message;
};

/// One run, from an empty namespace to the end of its history.
class Runner {
 public:
  Runner(EventLoop& loop, Outbox& outbox, const Job& job)
      : loop_(loop),
        outbox_(outbox),
        job_(job),
        scenario_(job.scenario),
        needs_(needs_of(scenario_)),
        recorder_([this](std::string_view line) {
          if (!ended_) outbox_.append("history.jsonl", line);
        }),
        timeline_(loop, recorder_),
        start_{{"version", 1},
               {"scenario", scenario_.name},
               {"pool", scenario_.pools.front().name},
               {"clock", scenario_.clock},
               {"seed", scenario_.seed},
               {"repeat", job.repeat > 0 ? Json(job.repeat) : Json()}} {}

  void run() {
    try {
      start_parts();
      open_pool();
      const bool done = play();
      end_workload();
      audit();
      end({{"reason", done ? "done" : "duration"}});
      driver_->close();
      loop_.run_until([this] { return !driver_->running(); }, kTimeToClose);
    } catch (const EarlyEnd& early) {
      end({{"reason", early.reason}, {"message", early.message}});
    } catch (const PartFailed& failure) {
      end({{"reason", "error"}, {"message", failure.what()}, {"log", failure.log}});
    } catch (const std::exception& problem) {
      end({{"reason", "error"}, {"message", problem.what()}});
    }
  }

 private:
  void start_parts() {
    mount_lab_files();
    lab_.emplace(loop_, outbox_, recorder_, job_);
    driver_.emplace(loop_, outbox_, job_.driver_command, lab_->network.client());
    const Duration limit = job_.options.start_limit;
    const auto starting = [this] {
      return std::find_if(lab_->servers.begin(), lab_->servers.end(),
                          [](const Server& each) { return !each.ready(); });
    };
    loop_.run_until([&] { return starting() == lab_->servers.end() && !driver_->hello().is_null(); }, limit);
    if (const auto server = starting(); server != lab_->servers.end()) {
      throw PartFailed(server->log_name(), "server \"{}\" was not ready within {} ({})", server->name(),
                       describe(limit), server->problem().empty() ? "it does not answer" : server->problem());
    }
    if (driver_->hello().is_null())
      throw PartFailed(Driver::kLog, "the driver sent no hello within {}", describe(limit));
    start_.update(lab_->describe(scenario_));
    start_["driver"] = driver_->hello();
    if (!contains(driver_->hello().at("engines"), lab_->engine.name())) {
      throw EarlyEnd{"skipped", "the driver cannot reach " + lab_->engine.name()};
    }
    watch_.emplace(*lab_, needs_, !scenario_.faults.empty());
    application_.emplace(scenario_, *lab_, *driver_, timeline_, *watch_);
    for (const std::string& capability : application_->capabilities()) {
      if (!driver_->can(capability))
        throw EarlyEnd{"skipped", fmt::format("the driver lacks the capability \"{}\"", capability)};
    }
    for (size_t i = 0; i < scenario_.servers.size(); ++i) {
      lab_->servers[i].run_now(lock_rows_sql(scenario_));
      lab_->servers[i].run_now(scenario_.servers[i].setup);
    }
  }

  void open_pool() {
    application_->faults().install_initial();
    const Json database{{"engine", lab_->engine.name()},
                        {"host", kDatabaseHost},
                        {"port", lab_->engine.port()},
                        {"name", kAccount},
                        {"user", kAccount},
                        {"password", lab_->engine.password()},
                        {"tls", scenario_.servers.front().tls}};
    driver_->request({{"op", "open"}, {"database", database}, {"pool", scenario_.pools.front().request}},
                     [this](const Json& reply) {
                       if (!reply.at("ok")) {
                         if (job_.options.skip_unsupported && reply.at("error").value("unsupported", false))
                           throw EarlyEnd{"skipped", reply.at("error").at("message")};
                         throw PartFailed(Driver::kLog, "the driver refused the pool: {}",
                                          reply.at("error").value("message", ""));
                       }
                       start_["effective"] = reply.value("effective", Json::object());
                       start_["warnings"] = reply.value("warnings", Names());
                       recorder_.begin(now(), start_);
                     });
    if (!loop_.run_until([this] { return recorder_.begun(); }, job_.options.start_limit)) {
      throw PartFailed(Driver::kLog, "the driver did not open the pool within {}",
                       describe(job_.options.start_limit));
    }
  }

  /// False if the scenario's duration cut it short.
  bool play() {
    const Instant end = recorder_.zero() + scenario_.duration;
    timeline_.end_at(end);
    if (!needs_.measure_memory_at.empty())
      memory_.emplace(loop_, recorder_, driver_->id(), scenario_.duration, needs_.measure_memory_at);
    watch_->start();
    application_->start();
    pulse_.emplace(loop_, outbox_, recorder_, scenario_.clock == "warp");
    const auto finished = [this] {
      return !needs_.whole_duration && timeline_.empty() && application_->idle() && watch_->idle();
    };
    if (!loop_.run_until(finished, end - now())) {
      recorder_.note_lateness(end);
      return false;
    }
    loop_.run_until([] { return false; },
                    std::min(application_->last_call_ended() + needs_.linger, end) - now());
    return true;
  }

  void end_workload() {
    application_->stop();
    application_->faults().finish();
    if (memory_) memory_->sample();
    memory_.reset();
    lab_->observer.finish();
    recorder_.record("workload_end", {});
  }

  void audit() {
    watch_->finish();
    loop_.run_until([this] { return watch_->idle(); }, 2min);
    const auto size = member<int>(start_.at("effective"), "max_size");
    if (needs_.probe_capacity && size > 0)
      probe_capacity(*lab_, *driver_, *application_, *size, *needs_.probe_capacity);
    if (needs_.audit_writes) audit_writes(*lab_, job_.options.start_limit);
  }

  void end(Json fields) {
    if (!recorder_.begun()) recorder_.begin(now(), start_);
    recorder_.record("end", std::move(fields));
    ended_ = true;
  }

  EventLoop& loop_;
  Outbox& outbox_;
  const Job& job_;
  const Scenario& scenario_;
  Needs needs_;
  bool ended_ = false;
  Recorder recorder_;
  Timeline timeline_;
  Json start_;
  std::optional<Lab> lab_;
  std::optional<Driver> driver_;
  std::optional<MemoryWatch> memory_;
  std::optional<ServerWatch> watch_;
  std::optional<Application> application_;
  std::optional<Pulse> pulse_;
};

void allow_many_descriptors() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::min<rlim_t>(limit.rlim_max, 65536);
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

void run_lab(Fd channel) {
  allow_many_descriptors();
  EventLoop loop;
  Outbox outbox(loop, duplicate(channel.get()));
  std::optional<Job> job;
  LineSplitter lines;
  const auto on_line = [&](std::string_view line) {
    if (job) throw EarlyEnd{"interrupted"};
    job = Job::from_line(line);
  };
  const Reader orders(
      loop, std::move(channel), [&](std::string_view bytes) { lines.feed(bytes, on_line); },
      [] { ::_exit(1); });
  try {
    if (!loop.run_until([&] { return job.has_value(); }, kWaitForSupervisor))
      throw Error("the lab was given no job");
  } catch (const EarlyEnd&) {
    ::_exit(0);
  }
  Runner runner(loop, outbox, *job);
  runner.run();
  outbox.finish();
  // Nothing is taken apart: the kernel does that faster, and does it even after SIGKILL.
  ::_exit(0);
}

}  // namespace poolchaos
