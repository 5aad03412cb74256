#include <algorithm>

#include "harness/scenario/scenario.hpp"

namespace poolchaos {
namespace {

/// By the golden ratio, so that a few seeds in a row spread evenly.
Duration drawn_by(long long seed, Duration most) {
  const uint64_t part = static_cast<uint64_t>(seed) * 0x9e3779b97f4a7c15 >> 48;
  return std::chrono::milliseconds(static_cast<uint64_t>(to_milliseconds(most)) * part >> 16);
}

/// Whether it only sets the scene, so that the faults should meet it at another point or age.
bool is_background(const Workload& workload, const Scenario& scenario) {
  std::optional<Duration> onset;
  const auto begins_by = [&](Duration at) {
    if (at > 0s) onset = std::min(onset.value_or(at), at);
  };
  for (const FaultSpec& fault : scenario.faults) {
    if (fault.on && fault.on->workload == workload.name) return false;
    if (fault.at) begins_by(*fault.at);
    if (fault.on && !fault.on->workload.empty()) begins_by(scenario.find_workload(fault.on->workload)->at);
  }
  if (!onset) {
    for (const Workload& other : scenario.workloads) begins_by(other.at);
  }
  if (!onset) return false;
  return workload.every ? workload.at < *onset : workload.at == 0s && workload.planned_length() < *onset;
}

}  // namespace

void postpone(Scenario& scenario, Duration most) {
  const Duration delay = drawn_by(scenario.seed, most);
  std::vector<Workload> workloads = scenario.workloads;
  for (Workload& workload : workloads) {
    if (!is_background(workload, scenario)) workload.at += delay;
    workload.until += delay;
  }
  scenario.workloads = workloads;
  for (FaultSpec& fault : scenario.faults) {
    if (fault.at > 0s) *fault.at += delay;
    // It stays in force from before the pool opens.
    if (fault.at == 0s && fault.heal_after > 0s) *fault.heal_after += delay;
  }
  for (CheckSpec& check : scenario.checks) {
    if (check.from > 0s) *check.from += delay;
    if (check.until) *check.until += delay;
  }
  scenario.duration += delay;
  scenario.postponed = delay;
}

void skip_waiting(Scenario& scenario, const Node& skip) {
  const Duration from = skip.at("from").duration();
  const Duration to = read_start(skip.at("to"), scenario.duration);
  if (to <= from) skip.at("to").fail(R"(is not after "from")");
  const auto sooner = [&](Duration time) { return time < to ? std::min(time, from) : time - (to - from); };
  const auto move_start = [&](Duration& at, const std::string& name) {
    if (at >= from && at < to) skip.fail(fmt::format(R"("{}" begins in that stretch)", name));
    at = sooner(at);
  };
  for (Workload& workload : scenario.workloads) {
    move_start(workload.at, workload.name);
    workload.until = sooner(workload.until);
  }
  for (FaultSpec& fault : scenario.faults) {
    if (!fault.at) continue;
    if (fault.heal_after) fault.heal_after = sooner(*fault.at + *fault.heal_after) - sooner(*fault.at);
    move_start(*fault.at, fault.name);
  }
  for (CheckSpec& check : scenario.checks) {
    if (check.from) check.from = sooner(*check.from);
    if (check.until) check.until = sooner(*check.until);
  }
  scenario.duration = sooner(scenario.duration);
  scenario.skipped = to - from;
}

}  // namespace poolchaos
