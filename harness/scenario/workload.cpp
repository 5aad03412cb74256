#include "harness/scenario/workload.hpp"

#include <fmt/core.h>

#include <array>

namespace poolchaos {

const Names kWorkloadKeys{"name", "at", "every", "until", "workers", "retry", "steps"};
const Names kStepKeys{"slow", "query", "wait", "transaction"};

namespace {

using ActionKind = Action::Kind;

constexpr long long kMostWorkers = 10000;
constexpr long long kMostAttempts = 1000;
const Names kWordSteps{"read", "write"};

/// Where in a call a step stands.
struct StepContext {
  int slot = 0;
  bool in_transaction = false;
};

void append_steps(const Node& steps, StepContext context, std::vector<Action>& actions);

void append_step(const Node& step, StepContext context, std::vector<Action>& actions) {
  const auto append = [&](ActionKind kind) -> Action& {
    return actions.emplace_back(Action{kind, context.slot});
  };
  if (step.json().is_string()) {
    if (contains(kStepKeys, step.text()))
      step.fail(fmt::format(R"(needs a value: {{"{}": ...}})", step.text()));
    append(step.one_of(kWordSteps, "step") == "read" ? ActionKind::read : ActionKind::write);
    return;
  }
  step.allow(kStepKeys);
  if (step.json().size() != 1) step.fail("a step has exactly one key");
  const auto [key, value] = step.members().front();
  if (key == "slow") {
    append(ActionKind::slow).length = value.positive_duration();
  } else if (key == "wait") {
    append(ActionKind::wait).length = value.duration();
  } else if (key == "query") {
    if (value.text().empty()) value.fail("the SQL is empty");
    append(ActionKind::query).sql = value.text();
  } else {
    if (context.in_transaction) value.fail("a transaction cannot hold another");
    append(ActionKind::begin);
    append_steps(value, {context.slot, true}, actions);
    append(ActionKind::commit);
  }
}

void append_steps(const Node& steps, StepContext context, std::vector<Action>& actions) {
  for (const Node& step : steps.some_items()) append_step(step, context, actions);
}

}  // namespace

std::string Action::name() const {
  constexpr std::array kNames{"acquire", "release", "begin", "commit", "wait",
                              "read",    "write",   "slow",  "query"};
  return kNames.at(static_cast<size_t>(kind));
}

std::string Action::operation() const {
  if (kind == Kind::wait) return "";
  return kind < Kind::wait ? name() : "query";
}

long long Workload::ticks() const {
  return every ? (until - at - 1us) / *every + 1 : 1;
}

Duration read_start(const Node& at, Duration run_duration) {
  const Duration start = at.duration();
  if (start >= run_duration) {
    at.fail(fmt::format("{} is not before the run ends at {}; raise \"duration\"", describe(start),
                        describe(run_duration)));
  }
  return start;
}

Workload read_workload(const Node& node, Duration run_duration) {
  node.allow(kWorkloadKeys);
  Workload workload{.name = node.at("name").name(), .until = run_duration};
  if (const auto at = node.find("at")) workload.at = read_start(*at, run_duration);
  if (const auto every = node.find("every")) workload.every = every->positive_duration();
  if (const auto until = node.find("until")) {
    if (!workload.every) until->fail("goes with \"every\"");
    if (until->duration() <= workload.at) until->fail("is not after \"at\", so no call would start");
    workload.until = std::min(until->duration(), run_duration);
  }
  workload.workers = static_cast<int>(node.integer_at("workers", 1, kMostWorkers).value_or(1));
  if (const auto retry = node.find("retry")) {
    retry->allow({"attempts", "backoff"});
    workload.attempts = static_cast<int>(retry->at("attempts").integer(1, kMostAttempts));
    workload.backoff = retry->duration_at("backoff").value_or(0s);
  }
  workload.actions.push_back({ActionKind::acquire});
  append_steps(node.at("steps"), {}, workload.actions);
  workload.actions.push_back({ActionKind::release});
  return workload;
}

}  // namespace poolchaos
