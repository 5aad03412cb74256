#include "harness/run/pool_subject.hpp"

#include "harness/checks/judge.hpp"
#include "harness/run/account.hpp"
#include "harness/run/final_probes.hpp"

namespace poolchaos {
namespace {

class PoolSubject : public Subject {
 public:
  PoolSubject(const Job& job, Lab& lab, Outbox& outbox, Timeline& timeline, ServerWatch& watch)
      : job_(job),
        lab_(lab),
        timeline_(timeline),
        watch_(watch),
        driver_(lab.loop, outbox, job.driver_command, lab.network.client()) {}

  void introduce(Names needed, Json& start) override {
    if (!lab_.loop.run_until([this] { return !driver_.hello().is_null(); }, job_.options.start_limit))
      throw PartFailed(Driver::kLog, "the driver sent no hello within {}",
                       describe(job_.options.start_limit));
    start["driver"] = driver_.hello();
    if (!contains(driver_.hello().at("engines"), lab_.engine.name()))
      throw EarlyEnd{"skipped", "the driver cannot reach " + lab_.engine.name()};
    for (const Workload& workload : job_.scenario.workloads) {
      for (const Action& action : workload.actions) {
        if (action.timeout) needed.emplace_back("statement_timeout");
      }
    }
    for (const std::string& capability : needed) {
      if (!driver_.can(capability))
        throw EarlyEnd{"skipped", fmt::format("the driver lacks the capability \"{}\"", capability)};
    }
  }

  void open(FaultSchedule& faults, Json& start) override {
    application_.emplace(job_.scenario, lab_, driver_, timeline_, faults, watch_);
    const Account account = account_of(job_.scenario);
    const Json database{{"engine", lab_.engine.name()},
                        {"host", kDatabaseHost},
                        {"port", lab_.engine.port()},
                        {"name", account.database},
                        {"user", account.user},
                        {"password", account.password},
                        {"tls", job_.scenario.servers.front().tls}};
    driver_.request({{"op", "open"}, {"database", database}, {"pool", job_.scenario.pools.front().request}},
                    [this](const Json& reply) { opened_ = reply; });
    if (!lab_.loop.run_until([this] { return !opened_.is_null(); }, job_.options.start_limit)) {
      throw PartFailed(Driver::kLog, "the driver did not open the pool within {}",
                       describe(job_.options.start_limit));
    }
    if (!opened_.at("ok")) {
      if (job_.options.skip_unsupported && opened_.at("error").value("unsupported", false))
        throw EarlyEnd{"skipped", opened_.at("error").at("message")};
      throw PartFailed(Driver::kLog, "the driver refused the pool: {}",
                       opened_.at("error").value("message", ""));
    }
    start["effective"] = opened_.value("effective", Json::object());
    start["warnings"] = opened_.value("warnings", Names());
  }

  void start() override { application_->start(); }
  void stop() override { application_->stop(); }

  void audit() override {
    const auto limit = needs_of(job_.scenario).probe_capacity;
    if (!limit) return;
    const auto size = member<int>(opened_.value("effective", Json::object()), "max_size");
    if (size > 0) probe_capacity(lab_, driver_, *application_, *size, *limit);
  }

  void close() override {
    driver_.close();
    lab_.loop.run_until([this] { return !driver_.running(); }, kTimeToClose);
  }

  void notify(Json event) override { application_->notify(std::move(event)); }
  void shut_down() override { application_->shut_down(); }
  bool idle() const override { return application_->idle(); }
  pid_t process() const override { return driver_.id(); }
  Instant last_call_ended() const override { return application_->last_call_ended(); }
  std::optional<Instant> oldest_call() const override { return application_->oldest_call(); }

 private:
  const Job& job_;
  Lab& lab_;
  Timeline& timeline_;
  ServerWatch& watch_;
  Driver driver_;
  Json opened_;
  std::optional<Application> application_;
};

}  // namespace

std::unique_ptr<Subject> make_pool_subject(const Job& job, Lab& lab, Outbox& outbox, Timeline& timeline,
                                           ServerWatch& watch) {
  return std::make_unique<PoolSubject>(job, lab, outbox, timeline, watch);
}

}  // namespace poolchaos
