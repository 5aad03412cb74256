#pragma once

#include "harness/lab/play/lab.hpp"
#include "harness/lab/play/timeline.hpp"

namespace poolchaos {

/// Installs and heals a scenario's faults, by the clock, just before an operation, or at a statement.
class FaultSchedule {
 public:
  FaultSchedule(const Scenario& scenario, Lab& lab, Timeline& timeline, ApplicationControl& application);

  /// What the driver must be capable of.
  Names capabilities() const;
  /// Installs the faults at 0s. They come before the pool opens, and so before time zero, unless they act on
  /// it.
  void install_initial();
  /// For a subject that makes its own calls, and so has its statements counted from its start.
  void count_statements_now();
  /// Puts the rest on the timeline, once time zero is known.
  void start();
  /// Asks at once which statement each trigger for one of an app's requests is to wait for.
  void aim_by(const std::function<StatementFilter(const Trigger&)>& aim);
  /// Whether no fault can have touched a call yet.
  bool is_calm() const { return now() < calm_until_; }
  /// Installs the faults that wait for this operation.
  void before(const std::string& workload, const std::string& operation);
  /// Installs a shutdown that waits for the very first operation of this call, which then never starts.
  /// Faults that wait for that workload's statements begin to count them.
  void before_call(const Workload& workload);
  bool watches(const std::string& workload) const;
  /// Takes on a further fault while the run is under way. If its time has come, it is in force on return.
  void add_now(const FaultSpec& spec, const Scenario& scenario);
  /// One that has not begun never will.
  void end_now(size_t fault);
  bool is_waiting(size_t fault) const { return waiting_.contains(fault); }
  /// How often a fault has begun or healed.
  size_t changes() const { return changes_; }
  bool have_all_begun() const { return waiting_.empty(); }
  /// When it had healed, or else began if it never heals; none until then.
  std::optional<Instant> settled(size_t fault) const {
    return settled_.contains(fault) ? std::optional(settled_.at(fault)) : std::nullopt;
  }
  void on_settled(std::function<void(size_t fault)> listener) { on_settled_ = std::move(listener); }
  Instant last_healing() const { return last_healing_; }
  /// Whether it is in force, and is no single blow that is over.
  bool lasts(size_t fault) const { return in_force_.contains(fault) && specs_[fault].kind->can_heal(); }
  /// Calls back once no healing is under way, at once if none is.
  void when_idle(Callback callback);
  /// Lets the faults that are still in force record their last.
  void finish();
  /// False while a healing is under way.
  bool any_under_way() const;
  bool idle() const { return healing_ == 0; }

 private:
  bool is_initial(size_t fault) const {
    return specs_[fault].at == 0s && specs_[fault].kind->capability.empty();
  }
  void add(const FaultSpec& spec, const Scenario& scenario);
  void schedule(size_t fault);
  void set_breakpoint(size_t fault);
  void install_now(size_t fault);
  void change(size_t fault, bool install, std::optional<Instant> due);
  void schedule_healing(size_t fault, Instant began);

  std::vector<FaultSpec> specs_;
  Lab& lab_;
  Timeline& timeline_;
  ApplicationControl& application_;
  /// By fault.
  std::map<size_t, StatementFilter> aims_;
  std::function<void(size_t)> on_settled_ = [](size_t /*fault*/) {};
  Instant calm_until_ = Instant::max();
  size_t healing_ = 0;
  size_t changes_ = 0;
  std::vector<std::unique_ptr<Fault>> faults_;
  /// For each fault that waits for an operation, how many such there have been.
  std::map<size_t, long long> seen_;
  /// For each that has begun to look for a statement, the number of its breakpoint.
  std::map<size_t, int> breakpoints_;
  std::set<size_t> waiting_;
  std::vector<Callback> awaiting_idle_;
  std::set<size_t> in_force_;
  std::map<size_t, Instant> settled_;
  Instant last_healing_ = Instant::min();
};

}  // namespace poolchaos
