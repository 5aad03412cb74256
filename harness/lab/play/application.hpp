#pragma once

#include <map>
#include <set>

#include "harness/lab/play/driver.hpp"
#include "harness/lab/play/fault_schedule.hpp"
#include "harness/lab/play/server_watch.hpp"

namespace poolchaos {

/// Plays the application: starts calls on schedule, walks each through its steps on the driver, cleans up
/// after an error as careful code would, and records it all.
class Application {
 public:
  Application(const Scenario& scenario, Lab& lab, Driver& driver, Timeline& timeline, FaultSchedule& faults,
              ServerWatch& watch);

  /// Until this, calls wait for the pool. With an error, which is as a driver gives it, each of them fails.
  void pool_opened(const Json& error);
  /// Puts the workloads on the timeline, once time zero is known.
  void start();
  /// From now on no call goes any further.
  void stop() { stopped_ = true; }
  void notify(Json event);
  void shut_down();

  bool idle() const { return calls_.empty() && !awaiting_exit_ && open_error_; }
  size_t calls_under_way() const { return calls_.size(); }
  std::optional<Instant> oldest_call() const;
  /// Worker numbers from this one up have never been used.
  int workers_used() const { return workers_used_; }
  /// After stop(): how many connections are held by calls that are not stuck.
  int connections_in_use() const;
  /// The connections that the pool has been given back, and has not lent since, by id.
  const std::set<int>& given_back() const { return given_back_; }
  Instant last_call_ended() const { return last_call_ended_; }

 private:
  struct HeldConnection {
    /// The wire's view of it, if the driver gives ports.
    std::optional<Flow> flow;
    std::optional<int> id;
    bool in_transaction = false;
  };

  struct ActiveCall {
    long long id = 0;
    int worker = 0;
    const Workload* workload = nullptr;
    Instant began;
    size_t next_action = 0;
    int attempt = 1;
    bool failed = false;
    /// By slot.
    std::map<int, HeldConnection> held;
    /// The connection that the operation under way uses.
    std::optional<Flow> flow;
    /// When the operation under way should end, on a healthy network; none between operations.
    std::optional<Instant> due;
  };

  bool is_open() const { return open_error_ && open_error_->is_null(); }
  bool start_call(const Workload& workload);
  void advance(ActiveCall& call);
  void await_pool(ActiveCall& call);
  void end_wait_for_pool(ActiveCall& call);
  void require_open_pool() const;
  void clean_up(ActiveCall& call);
  void end(ActiveCall& call);
  void pause(ActiveCall& call, Duration length);
  void send(ActiveCall& call, const std::string& operation, const Action& action);
  void send_expecting_success(const Json& request, const Callback& then);
  void on_reply(ActiveCall& call, const std::string& operation, const Action& action, const Json& reply);
  Json describe_error(const Json& error) const;
  void on_event(const Json& event);
  void on_worker_event(const std::string& kind, const Json& event);
  TrackedConnection* connection_of(const ActiveCall& call) const;

  const Scenario& scenario_;
  Lab& lab_;
  Driver& driver_;
  Timeline& timeline_;
  FaultSchedule& faults_;
  ServerWatch& watch_;
  /// Those say in their answers who they are. Of others, the wire does.
  bool has_own_servers_ = !scenario_.own_server_names().empty();
  const bool executes_ = driver_.can("execute");
  const bool gives_ports_ = driver_.can("ports");
  const bool tells_timeouts_ = driver_.can("timeouts");
  const bool shuts_down_ = scenario_.first_fault(Effect::stops_application) != nullptr;
  /// None while the pool is opening, and null once it is open.
  std::optional<Json> open_error_;
  std::vector<ActiveCall*> awaiting_pool_;
  std::set<int> given_back_;
  /// By worker.
  std::map<int, ActiveCall> calls_;
  std::set<int> free_workers_;
  int workers_used_ = 0;
  bool shutting_down_ = false;
  bool awaiting_exit_ = false;
  bool stopped_ = false;
  long long last_call_ = 0;
  Instant last_call_ended_;
};

}  // namespace poolchaos
