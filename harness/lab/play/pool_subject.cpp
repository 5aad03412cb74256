#include "harness/job/account.hpp"
#include "harness/lab/play/final_probes.hpp"
#include "harness/lab/play/headroom.hpp"
#include "harness/lab/play/subject.hpp"

namespace poolchaos {
namespace {

/// How long after meeting a fault a pool may go on opening, before the scenario starts without it.
constexpr Duration kGraceToOpen = 5s;

class PoolSubject : public Subject {
 public:
  PoolSubject(const Job& job, Lab& lab, Outbox& outbox, Timeline& timeline, ServerWatch& watch)
      : job_(job),
        lab_(lab),
        timeline_(timeline),
        watch_(watch),
        driver_(lab.loop, outbox, job.driver_command, lab.network.client()) {}

  void await_start() override {
    if (!lab_.loop.run_until([this] { return !driver_.hello().is_null(); }, job_.options.start_limit))
      throw PartFailed(Driver::kLog, "the driver sent no hello within {}",
                       describe(job_.options.start_limit));
  }

  void introduce(Names needed, Json& start) override {
    start["driver"] = driver_.hello();
    if (!contains(driver_.hello().at("engines"), lab_.engine.name))
      throw EarlyEnd{"skipped", "the driver cannot reach " + lab_.engine.name};
    for (const Workload& workload : job_.scenario.workloads) {
      for (const Action& action : workload.actions) {
        if (action.timeout) needed.emplace_back("statement_timeout");
      }
    }
    if (job_.scenario.pools.front().file.contains("hosts")) needed.emplace_back("hosts");
    for (const std::string& capability : needed) {
      if (!driver_.can(capability))
        throw EarlyEnd{"skipped", fmt::format("the driver lacks the capability \"{}\"", capability)};
    }
  }

  void open(FaultSchedule& faults, Json& start) override {
    application_.emplace(job_.scenario, lab_, driver_, timeline_, faults, watch_);
    const Account account = account_of(job_.scenario);
    Json database{{"engine", lab_.engine.name},
                  {"host", kDatabaseHost},
                  {"port", lab_.engine.port},
                  {"name", account.database},
                  {"user", account.user},
                  {"password", account.password},
                  {"tls", job_.scenario.servers.front().tls}};
    const Pool& pool = job_.scenario.pools.front();
    for (const std::string& host : pool.hosts_among(job_.scenario.server_names()))
      database["hosts"].push_back(host_of(host));
    if (pool.file.contains("hosts_mode")) database["hosts_mode"] = pool.file.at("hosts_mode");
    lab_.recorder.record("pool_opening", {});
    driver_.request(
        {{"op", "open"}, {"database", database}, {"pool", pool.request}, {"seed", job_.scenario.seed}},
        [this](const Json& reply) { on_opened(reply); });
    await_opening();
    if (opened_.is_object()) start.update(opened_);
  }

  void start() override { application_->start(); }
  void stop() override { application_->stop(); }

  void audit() override {
    if (!opened_.contains("effective")) return;
    const Needs& needs = job_.needs;
    const int size = member<int>(opened_.at("effective"), "max_size").value_or(0);
    const auto borrower = std::make_shared<LastBorrower>(lab_, driver_, *application_);
    if (needs.probe_capacity > 0s && size > 0 && size <= static_cast<int>(Headroom::kMostCallsUnderWay))
      borrower->probe_capacity(size, needs.probe_capacity);
    if (needs.probe_reuse) borrower->probe_reuse(size);
  }

  void close() override {
    driver_.close();
    lab_.loop.run_until([this] { return !driver_.running(); }, kTimeToClose);
  }

  void notify(Json event) override { application_->notify(std::move(event)); }
  void shut_down() override { application_->shut_down(); }
  bool idle() const override { return application_->idle(); }
  size_t calls_under_way() const override { return application_->calls_under_way(); }
  pid_t process() const override { return driver_.id(); }
  Instant last_call_ended() const override { return application_->last_call_ended(); }
  std::optional<Instant> oldest_call() const override { return application_->oldest_call(); }

 private:
  /// A pool that a fault keeps from opening is a finding. Any other that does not open is an error.
  void await_opening() {
    const bool starts_with_a_fault =
        std::ranges::any_of(job_.scenario.faults, [](const FaultSpec& each) { return each.at == 0s; });
    lab_.recorder.on_early_event([this, starts_with_a_fault](const Json& event) {
      has_met_a_fault_ = has_met_a_fault_ || event.contains("fault") ||
                         (starts_with_a_fault && event.value("how", "") == "server_reset");
    });
    const Instant give_up = now() + job_.options.start_limit;
    lab_.loop.run_until([this] { return !opened_.is_null() || has_met_a_fault_; }, job_.options.start_limit);
    if (lab_.loop.run_until([this] { return !opened_.is_null(); }, std::min(kGraceToOpen, give_up - now())))
      return;
    // A slow link leaves no event behind.
    has_met_a_fault_ = has_met_a_fault_ || (starts_with_a_fault && lab_.observer.flows().client_has_tried());
    if (!has_met_a_fault_)
      throw PartFailed(Driver::kLog, "the driver did not open the pool within {}",
                       describe(job_.options.start_limit));
  }

  void on_opened(const Json& reply) {
    lab_.observer.catch_up();
    const Json error = reply.at("ok") ? Json() : reply.at("error");
    if (error.is_null()) {
      opened_ = {{"effective", reply.value("effective", Json::object())},
                 {"warnings", reply.value("warnings", Names())}};
    } else if (job_.options.skip_unsupported && error.value("unsupported", false)) {
      throw EarlyEnd{"skipped", error.at("message")};
    } else if (!has_met_a_fault_ || error.value("unsupported", false)) {
      throw PartFailed(Driver::kLog, "the driver refused the pool: {}", error.value("message", ""));
    } else {
      opened_ = Json::object();
    }
    lab_.recorder.record("pool_opened",
                         {{"adds", lab_.recorder.begun() ? opened_ : Json()}, {"error", error}});
    application_->pool_opened(error);
  }

  const Job& job_;
  Lab& lab_;
  Timeline& timeline_;
  ServerWatch& watch_;
  Driver driver_;
  /// What the reply to `open` adds to the history's `start`; null until it has come.
  Json opened_;
  bool has_met_a_fault_ = false;
  std::optional<Application> application_;
};

}  // namespace

std::unique_ptr<Subject> make_pool_subject(const Job& job, Lab& lab, Outbox& outbox, Timeline& timeline,
                                           ServerWatch& watch) {
  return std::make_unique<PoolSubject>(job, lab, outbox, timeline, watch);
}

}  // namespace poolchaos
