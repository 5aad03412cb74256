#pragma once

#include "harness/lab/play/lab.hpp"
#include "harness/lab/play/timeline.hpp"

namespace poolchaos {

/// Installs and heals a scenario's faults, by the clock or just before an operation.
class FaultSchedule {
 public:
  FaultSchedule(const Scenario& scenario, Lab& lab, Timeline& timeline, ApplicationControl& application);

  /// What the driver must be capable of.
  Names capabilities() const;
  /// Installs the faults at 0s. They come before the pool opens, and so before time zero, unless they act on
  /// it.
  void install_initial();
  /// Puts the rest on the timeline, once time zero is known.
  void start();
  /// Installs the faults that wait for this operation.
  void before(const std::string& workload, const std::string& operation);
  /// Installs a shutdown that waits for the very first operation of this call, which then never starts.
  void before_call(const Workload& workload);
  bool watches(const std::string& workload) const;
  /// Takes on a fault of `scenario` while the run is under way.
  void add(const FaultSpec& spec, const Scenario& scenario);
  /// False if it failed.
  bool install_now(size_t fault);
  void heal_now(size_t fault) { change(fault, false, std::nullopt); }
  /// Whether it is in force, and is no single blow that is over.
  bool lasts(size_t fault) const { return in_force_.contains(fault) && specs_[fault].kind->can_heal(); }
  /// Lets the faults that are still in force record their last.
  void finish();
  /// False while a healing is under way.
  bool idle() const { return healing_ == 0; }

 private:
  bool is_initial(size_t fault) const {
    return specs_[fault].at == 0s && specs_[fault].kind->capability.empty();
  }
  void change(size_t fault, bool install, std::optional<Instant> due);
  void schedule_healing(size_t fault, Instant began);

  std::vector<FaultSpec> specs_;
  Lab& lab_;
  Timeline& timeline_;
  ApplicationControl& application_;
  size_t healing_ = 0;
  std::vector<std::unique_ptr<Fault>> faults_;
  /// For each fault with a trigger, how many such operations there have been.
  std::map<size_t, long long> seen_;
  std::set<size_t> in_force_;
};

}  // namespace poolchaos
