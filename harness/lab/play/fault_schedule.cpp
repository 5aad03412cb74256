#include "harness/lab/play/fault_schedule.hpp"

#include <algorithm>

#include "harness/lab/wire/sql_text.hpp"

namespace poolchaos {
namespace {

/// For a trigger that names its statement, or waits for a rollback.
StatementFilter by_first_words(const Trigger& trigger, std::optional<SqlSyntax> syntax) {
  return [words = join(statements_in(trigger.sql, syntax.value_or(SqlSyntax::postgresql)), ";"),
          left = trigger.nth](const Statement& statement) mutable {
    return statement.is_sql &&
           (words.empty() ? statement.text == "rollback" : begins_with(statement.text, words)) && --left == 0;
  };
}

}  // namespace

FaultSchedule::FaultSchedule(const Scenario& scenario, Lab& lab, Timeline& timeline,
                             ApplicationControl& application)
    : lab_(lab), timeline_(timeline), application_(application) {
  for (const FaultSpec& spec : scenario.faults) add(spec, scenario);
}

void FaultSchedule::add(const FaultSpec& spec, const Scenario& scenario) {
  faults_.push_back(make_fault(spec, scenario));
  if (spec.on && !spec.on->is_on_the_wire) seen_[specs_.size()] = 0;
  waiting_.insert(specs_.size());
  specs_.push_back(spec);
}

void FaultSchedule::add_now(const FaultSpec& spec, const Scenario& scenario) {
  add(spec, scenario);
  const size_t fault = specs_.size() - 1;
  spec.at&& lab_.recorder.zero() + *spec.at <= now() ? install_now(fault) : schedule(fault);
}

void FaultSchedule::end_now(size_t fault) {
  waiting_.erase(fault);
  if (breakpoints_.contains(fault)) lab_.interceptor->remove(breakpoints_.at(fault));
  change(fault, false, std::nullopt);
}

void FaultSchedule::when_idle(Callback callback) {
  idle() ? callback() : awaiting_idle_.push_back(std::move(callback));
}

void FaultSchedule::aim_by(const std::function<StatementFilter(const Trigger&)>& aim) {
  for (size_t fault = 0; fault < specs_.size(); ++fault) {
    const auto& trigger = specs_[fault].on;
    if (trigger && !trigger->request.empty()) aims_[fault] = aim(*trigger);
  }
}

void FaultSchedule::set_breakpoint(size_t fault) {
  if (breakpoints_.contains(fault)) return;
  const Trigger& trigger = *specs_[fault].on;
  const StatementFilter catches = trigger.request.empty()
                                      ? by_first_words(trigger, wire_protocol_of(lab_.engine.name).syntax())
                                      : aims_.at(fault);
  breakpoints_[fault] = lab_.interceptor->set({.catches = catches,
                                               .at_reply = trigger.before == "reply",
                                               .then = [this, fault] { install_now(fault); }});
}

void FaultSchedule::install_now(size_t fault) {
  const Instant began = now();
  change(fault, true, began);
  lab_.recorder.note_lateness(began, "installing a fault");
  schedule_healing(fault, began);
}

Names FaultSchedule::capabilities() const {
  Names needed;
  for (const FaultSpec& spec : specs_) {
    if (!spec.capability().empty()) needed.push_back(spec.capability());
  }
  return needed;
}

void FaultSchedule::install_initial() {
  for (size_t fault = 0; fault < specs_.size(); ++fault) {
    if (is_initial(fault)) change(fault, true, std::nullopt);
  }
}

void FaultSchedule::count_statements_now() {
  for (size_t fault = 0; fault < specs_.size(); ++fault) {
    if (specs_[fault].on) set_breakpoint(fault);
  }
}

void FaultSchedule::start() {
  for (size_t fault = 0; fault < specs_.size(); ++fault) schedule(fault);
}

void FaultSchedule::schedule(size_t fault) {
  const FaultSpec& spec = specs_[fault];
  if (spec.on && spec.on->workload.empty()) set_breakpoint(fault);
  if (!spec.at) return;
  const Instant due = lab_.recorder.zero() + *spec.at;
  if (!is_initial(fault))
    timeline_.add(due, fault, "installing a fault", [this, fault, due] { change(fault, true, due); });
  schedule_healing(fault, due);
}

void FaultSchedule::before(const std::string& workload, const std::string& operation) {
  for (auto& [fault, seen] : seen_) {
    const Trigger& trigger = *specs_[fault].on;
    if (trigger.workload == workload && trigger.before == operation && ++seen == trigger.nth)
      install_now(fault);
  }
}

void FaultSchedule::before_call(const Workload& workload) {
  for (const size_t fault : waiting_) {
    const auto& trigger = specs_[fault].on;
    if (trigger && trigger->is_on_the_wire && trigger->workload == workload.name) set_breakpoint(fault);
  }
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

bool FaultSchedule::any_under_way() const {
  return std::ranges::any_of(in_force_, [this](size_t fault) { return faults_[fault]->is_under_way(); });
}

void FaultSchedule::finish() {
  for (const size_t fault : in_force_) faults_[fault]->finish(lab_.site_for(fault, application_));
  for (const auto& [fault, breakpoint] : breakpoints_) {
    lab_.interceptor->remove(breakpoint);
    const std::string& hidden_by = lab_.observer.flows().traffic()->hidden_by();
    if (!is_waiting(fault) || hidden_by.empty()) continue;
    lab_.recorder.record("fault_failed",
                         {{"fault", fault},
                          {"name", specs_[fault].name},
                          {"kind", specs_[fault].kind->name},
                          {"message", "the wire cannot show a statement under " + hidden_by}});
  }
}

void FaultSchedule::schedule_healing(size_t fault, Instant began) {
  if (!specs_[fault].heal_after) return;
  const Instant due = began + *specs_[fault].heal_after;
  timeline_.add(due, fault, "healing a fault", [this, fault, due] { change(fault, false, due); });
}

void FaultSchedule::change(size_t fault, bool install, std::optional<Instant> due) {
  if (install ? waiting_.erase(fault) == 0 : !in_force_.contains(fault)) return;
  ++changes_;
  Json event{{"fault", fault}, {"name", specs_[fault].name}, {"kind", specs_[fault].kind->name}};
  if (due) event["due_s"] = lab_.recorder.seconds(*due);
  const FaultSite site = lab_.site_for(fault, application_);
  try {
    if (install) {
      const FaultSpec& spec = specs_[fault];
      calm_until_ = std::min(calm_until_,
                             now() + (spec.does(Effect::forgets) ? spec.source.at("after").duration() : 0s));
      faults_[fault]->install(site);
      in_force_.insert(fault);
      if (!spec.heal_after) {
        settled_[fault] = now();
        on_settled_(fault);
      }
      return lab_.recorder.record("fault_installed", std::move(event));
    }
    in_force_.erase(fault);
    faults_[fault]->heal(site);
    ++healing_;
    faults_[fault]->when_healed(site, [this, event, fault] {
      --healing_;
      settled_[fault] = last_healing_ = now();
      on_settled_(fault);
      lab_.recorder.record("fault_healed", event);
      for (const Callback& callback : idle() ? std::exchange(awaiting_idle_, {}) : std::vector<Callback>())
        callback();
    });
  } catch (const Error& problem) {
    event["message"] = problem.what();
    lab_.recorder.record("fault_failed", std::move(event));
  }
}

}  // namespace poolchaos
