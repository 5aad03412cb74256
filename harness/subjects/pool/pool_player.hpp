#pragma once

#include <map>
#include <set>

#include "harness/lab/play/player.hpp"
#include "harness/subjects/pool/answer_check.hpp"
#include "harness/subjects/pool/driver.hpp"

namespace poolchaos {

/// Plays the application: it makes each step on the driver, and cleans up after an error as careful code
/// would.
class PoolPlayer : public Player {
 public:
  PoolPlayer(const SubjectSite& site, FaultSchedule& faults, Driver& driver);

  /// Until this, calls wait for the pool. With an error, which is as a driver gives it, each of them fails.
  void pool_opened(const Json& error);

  void notify(Json event);
  void shut_down();

  bool idle() const override { return Player::idle() && !awaiting_exit_ && open_error_; }
  /// Worker numbers from this one up have never been used.
  int workers_used() const { return workers_used_; }
  /// After stop(): how many connections are held by calls that are not stuck.
  int connections_in_use() const;
  /// The connections that the pool has been given back, and has not lent since, by id.
  const std::set<int>& given_back() const { return given_back_; }

 private:
  struct HeldConnection {
    /// The wire's view of it, if the driver gives ports.
    std::optional<Flow> flow;
    std::optional<int> id;
    LoanUse use;
  };

  /// The driver's thread that a call runs on.
  struct Worker {
    int number = 0;
    ActiveCall* call = nullptr;
    /// By slot.
    std::map<int, HeldConnection> held;
    /// The connection that the operation under way uses.
    std::optional<Flow> flow;
    /// When the operation under way should end, on a healthy network; none between operations.
    std::optional<Instant> due;
    /// Of its latest statement.
    std::string tag;
    /// The ids of the call's next requests, if they went with its first.
    std::vector<long long> sent_ahead;
  };

  bool is_open() const { return open_error_ && open_error_->is_null(); }
  void on_start(ActiveCall& call) override;
  bool intervenes(ActiveCall& call) override;
  void perform(ActiveCall& call, const Action& action) override;
  void on_end(long long id) override;
  Worker& worker_of(const ActiveCall& call) { return workers_.at(worker_numbers_.at(call.id)); }
  void end_wait_for_pool(ActiveCall& call);
  void require_open_pool() const;
  void send(Worker& worker, const std::string& operation, const Action& action);
  bool may_batch(const ActiveCall& call) const;
  Json request_for(const Worker& worker, const std::string& operation, const Action& action,
                   long long id) const;
  void send_expecting_success(const Json& request, const Callback& then);
  void on_reply(Worker& worker, const std::string& operation, const Action& action, const Json& reply);
  /// Members for the `operation_end` of a step whose answer was not plainly its own; or null.
  Json check_answer(LoanUse& use, const std::string& operation, const Action& action, const ActiveCall& call,
                    const Json& reply);
  Json describe_error(const Json& error) const;
  void on_event(const Json& event);
  void on_worker_event(const std::string& kind, const Json& event);
  TrackedConnection* connection_of(const Worker& worker) const;

  Driver& driver_;
  const std::vector<DueMessage>& messages_;
  /// Those say in their answers who they are. Of others, the wire does.
  bool has_own_servers_ = !scenario_.own_server_names().empty();
  /// Whether some step can leave a transaction or a setting behind, so that reads and writes ask about those.
  const bool asks_for_state_ = std::ranges::any_of(scenario_.workloads, [](const Workload& each) {
    return each.has(Action::Kind::begin) || each.has(Action::Kind::query);
  });
  /// A driver of the user's may leave values out.
  AnswerCheck answers_{scenario_.pools.front().command.empty()};
  const bool executes_ = driver_.can("execute");
  /// Only the warp clock gains by it, and a check of a connection's fate must see each release begin.
  const bool batches_;
  /// The count of the faults' changes when a call last had no trouble; none if one has had some since.
  std::optional<size_t> calm_at_;
  const bool gives_ports_ = driver_.can("ports");
  const bool tells_timeouts_ = driver_.can("timeouts");
  const bool shuts_down_ = scenario_.first_fault(Effect::stops_application) != nullptr;
  /// None while the pool is opening, and null once it is open.
  std::optional<Json> open_error_;
  std::vector<ActiveCall*> awaiting_pool_;
  std::set<int> given_back_;
  /// Those that have a call, and their numbers by its id.
  std::map<int, Worker> workers_;
  std::map<long long, int> worker_numbers_;
  std::set<int> free_workers_;
  int workers_used_ = 0;

  bool awaiting_exit_ = false;
};

}  // namespace poolchaos
