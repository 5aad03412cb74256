#include "harness/lab/play/fault_schedule.hpp"

#include <algorithm>

namespace poolchaos {

FaultSchedule::FaultSchedule(const Scenario& scenario, Lab& lab, Timeline& timeline,
                             ApplicationControl& application)
    : lab_(lab), timeline_(timeline), application_(application) {
  for (const FaultSpec& spec : scenario.faults) add(spec, scenario);
}

void FaultSchedule::add(const FaultSpec& spec, const Scenario& scenario) {
  faults_.push_back(make_fault(spec, scenario));
  if (spec.on) seen_[specs_.size()] = 0;
  specs_.push_back(spec);
}

bool FaultSchedule::install_now(size_t fault) {
  const Instant began = now();
  change(fault, true, began);
  lab_.recorder.note_lateness(began, "installing a fault");
  schedule_healing(fault, began);
  return in_force_.contains(fault);
}

Names FaultSchedule::capabilities() const {
  Names needed;
  for (const FaultSpec& spec : specs_) {
    if (!spec.kind->capability.empty()) needed.push_back(spec.kind->capability);
  }
  return needed;
}

void FaultSchedule::install_initial() {
  for (size_t fault = 0; fault < specs_.size(); ++fault) {
    if (is_initial(fault)) change(fault, true, std::nullopt);
  }
}

void FaultSchedule::start() {
  for (size_t fault = 0; fault < specs_.size(); ++fault) {
    if (!specs_[fault].at) continue;
    const Instant due = lab_.recorder.zero() + *specs_[fault].at;
    if (!is_initial(fault)) {
      timeline_.add(due, fault, "installing a fault", [this, fault, due] { change(fault, true, due); });
    }
    schedule_healing(fault, due);
  }
}

void FaultSchedule::before(const std::string& workload, const std::string& operation) {
  for (auto& [fault, seen] : seen_) {
    const Trigger& trigger = *specs_[fault].on;
    if (trigger.workload == workload && trigger.before == operation && ++seen == trigger.nth)
      install_now(fault);
  }
}

void FaultSchedule::before_call(const Workload& workload) {
  for (auto& [fault, seen] : seen_) {
    const Trigger& trigger = *specs_[fault].on;
    if (specs_[fault].does(Effect::stops_application) && trigger.workload == workload.name &&
        trigger.before == workload.actions.front().operation() && seen + 1 == trigger.nth) {
      ++seen;
      install_now(fault);
    }
  }
}

bool FaultSchedule::watches(const std::string& workload) const {
  return std::any_of(specs_.begin(), specs_.end(),
                     [&](const FaultSpec& spec) { return spec.on && spec.on->workload == workload; });
}

void FaultSchedule::finish() {
  for (const size_t fault : in_force_) faults_[fault]->finish(lab_.site_for(fault, application_));
}

void FaultSchedule::schedule_healing(size_t fault, Instant began) {
  if (!specs_[fault].heal_after) return;
  const Instant due = began + *specs_[fault].heal_after;
  timeline_.add(due, fault, "healing a fault", [this, fault, due] { change(fault, false, due); });
}

void FaultSchedule::change(size_t fault, bool install, std::optional<Instant> due) {
  if (!install && !in_force_.contains(fault)) return;
  Json event{{"fault", fault}, {"name", specs_[fault].name}, {"kind", specs_[fault].kind->name}};
  if (due) event["due_s"] = lab_.recorder.seconds(*due);
  const FaultSite site = lab_.site_for(fault, application_);
  try {
    if (install) {
      faults_[fault]->install(site);
      in_force_.insert(fault);
      return lab_.recorder.record("fault_installed", std::move(event));
    }
    in_force_.erase(fault);
    faults_[fault]->heal(site);
    ++healing_;
    faults_[fault]->when_healed(site, [this, event] {
      --healing_;
      lab_.recorder.record("fault_healed", event);
    });
  } catch (const Error& problem) {
    event["message"] = problem.what();
    lab_.recorder.record("fault_failed", std::move(event));
  }
}

}  // namespace poolchaos
