#include "harness/experiments/prove/examiner.hpp"

#include <algorithm>

namespace poolchaos {
namespace {

constexpr size_t kRepeatsWanted = 2;

Json workloads_of(const RunReport& run) {
  return run.result.is_null() ? Json::object() : run.result.at("workloads");
}

}  // namespace

Examiner::Examiner(const Failure& failure, Trials& trials) : failure_(failure), trials_(trials) {
  trials.add(failure.with(failure.pool()), failure.report());
  try_variations({{1, true}, {2, true}});
  try_variations({{3, true}, {4, true}});
  // A failure may need its exact moment.
  try_variations({{5, false}, {6, false}});
  const size_t other_times = std::ranges::count(repeating_, true, &Variation::is_postponed);
  quiet_.resize(std::min(quiet_.size(), kRepeatsWanted - std::min(other_times, kRepeatsWanted)));
}

Json Examiner::scenario_for(const Variation& variation, const Json& pool) const {
  return failure_.varied(pool, variation.nth, variation.is_postponed);
}

void Examiner::try_variations(const std::vector<Variation>& variations) {
  if (repeating_.size() >= kRepeatsWanted) return;
  std::vector<Json> scenarios{failure_.without_faults(failure_.pool())};
  for (const Variation& each : variations) scenarios.push_back(scenario_for(each, failure_.pool()));
  trials_.make(scenarios);
  for (const Variation& each : variations) {
    const RunReport& run = trials_.of(scenario_for(each, failure_.pool()));
    if (failure_.recurs_in(run)) {
      repeating_.push_back(each);
    } else if (each.is_postponed && why_not_passed(run).empty()) {
      quiet_.push_back(each);
    }
  }
}

Json Examiner::repeats() const {
  Json repeats = Json::array();
  for (const Variation& each : repeating_) {
    const Scenario scenario = load_trial(scenario_for(each, failure_.pool()));
    repeats.push_back({{"seed", scenario.seed},
                       {"later_s", to_seconds(scenario.postponed - failure_.scenario().postponed)}});
  }
  return repeats;
}

Duration Examiner::longest_healthy_call() const {
  Duration longest{};
  const Json workloads = workloads_of(trials_.of(failure_.without_faults(failure_.pool())));
  for (const auto& [name, workload] : workloads.items()) {
    if (!failure_.is_overlong(name, workload) && workload.at("ok") == workload.at("calls"))
      longest = std::max(longest, from_seconds(member<double>(workload, "max_s").value_or(0)));
  }
  return longest;
}

void Examiner::prepare(const std::vector<Fix>& fixes) {
  std::vector<Json> scenarios;
  scenarios.reserve(fixes.size());
  for (const Fix& fix : fixes) scenarios.push_back(failure_.with(applied(fix, failure_.pool())));
  trials_.make(scenarios);
}

const RunReport& Examiner::run_with(const Fix& fix) {
  return trials_.of(failure_.with(applied(fix, failure_.pool())));
}

bool Examiner::cures(const Fix& fix) {
  const RunReport& run = run_with(fix);
  const std::string why = why_not_passed(run);
  return why.empty() || note(fix, checks_that("fail", run).empty() ? "untried" : "refuted", why, run);
}

bool Examiner::holds(const Fix& fix) {
  if (!cures(fix)) return false;
  const Json pool = applied(fix, failure_.pool());
  std::vector<Variation> variations = repeating_;
  variations.insert(variations.end(), quiet_.begin(), quiet_.end());
  std::vector<Json> scenarios{failure_.without_faults(pool)};
  for (const Variation& each : variations) scenarios.push_back(scenario_for(each, pool));
  trials_.make(scenarios);
  return spares_healthy_traffic(fix) &&
         std::ranges::all_of(variations, [&](const Variation& each) { return holds_at(each, fix); }) &&
         note(fix, "proved", "", run_with(fix));
}

bool Examiner::holds_at(const Variation& variation, const Fix& fix) {
  const RunReport& before = trials_.of(scenario_for(variation, failure_.pool()));
  const RunReport& after = trials_.of(scenario_for(variation, applied(fix, failure_.pool())));
  if (after.result.is_null()) return note(fix, "untried", why_not_passed(after), after);
  for (size_t i = 0; i < failure_.scenario().checks.size(); ++i) {
    Json check = failure_.check_in(after, i);
    // What else goes wrong at that time with either pool is another failure.
    const bool is_owed = failure_.failed().contains(i) || failure_.check_in(before, i)["verdict"] == "pass";
    if (!is_owed || check["verdict"] == "pass") continue;
    return note(fix, check["verdict"] == "fail" ? "refuted" : "untried",
                fmt::format("the scenario passed, but not {}: {}: {}",
                            variation.is_postponed ? "with the faults at another time" : "again",
                            check.value("name", ""), check.value("message", "")),
                after);
  }
  return true;
}

bool Examiner::spares_healthy_traffic(const Fix& fix) {
  const RunReport& before = trials_.of(failure_.without_faults(failure_.pool()));
  const RunReport& after = trials_.of(failure_.without_faults(applied(fix, failure_.pool())));
  for (const RunReport* run : {&before, &after}) {
    if (run->result.is_null() || !run->result.at("not_judged").is_null())
      return note(fix, "untried",
                  "the scenario passed, but healthy traffic could not be judged: " + why_not_passed(*run),
                  *run);
  }
  for (const auto& [name, old] : before.result.at("workloads").items()) {
    const Json& fixed = after.result.at("workloads").at(name);
    if (failure_.is_overlong(name, old) || fixed.at("ok") >= old.at("ok")) continue;
    return note(
        fix, "refuted",
        fmt::format("the scenario passed, but with no fault {} of {} of {} succeed, where {} did",
                    to_text(fixed.at("ok")), counted(fixed.at("calls"), "call"), name, to_text(old.at("ok"))),
        after);
  }
  return true;
}

bool Examiner::note(const Fix& fix, const std::string& status, const std::string& why, const RunReport& run) {
  const Json pool = applied(fix, failure_.pool());
  std::erase_if(record_, [&](const Examination& each) {
    return changes_between(applied(each.fix, failure_.pool()), pool).empty();
  });
  record_.push_back({fix, status, why, run.folder});
  return status == "proved";
}

}  // namespace poolchaos
