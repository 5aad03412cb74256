#include "harness/experiments/audit/proposal.hpp"

#include <algorithm>

#include "harness/experiments/prove/fix_finder.hpp"

namespace poolchaos {
namespace {

long long calls_in(const GateRun& run) {
  long long calls = 0;
  for (const Json& workload : run.report.result.at("workloads"))
    calls += workload.at("calls").get<long long>();
  return calls;
}

/// A file can say "false" where it could not take a key out.
void turn_switch_off(const Json& pool, Remedy& remedy) {
  if (remedy.kind != Remedy::Kind::resets || remedy.role != "give_up") return;
  const std::string name = keys_of(remedy.patch.at("settings")).front();
  if (pool.at("settings").at(name) == true)
    remedy.strict_patch = remedy.patch = {{"settings", {{name, false}}}};
}

std::string in_words(const Fix& fix, const Json& pool) {
  Names changes;
  for (const Json& change : changes_between(pool, applied(fix, pool))) {
    if (!change.at("to").is_null())
      changes.push_back(
          fmt::format("{} {}", change.value("key", ""), replaced(to_text(change.at("to")), "\"", "")));
  }
  return changes.empty() ? "no defects" : join(changes);
}

}  // namespace

void Proposal::start_from(const Proposal& other, const std::string& name) {
  patch_ = other.patch_;
  adopted_ = other.adopted_;
  lifetime_ = other.lifetime_;
  if (!patch_.empty()) proofs_ = {fmt::format("on {}, which fails alike; here only the gate was run", name)};
}

bool Proposal::may_mend(const GateRun& run) const {
  return !checks_that("fail", run.report).empty() && !hopeless_.contains(run.report.scenario);
}

std::vector<Remedy> Proposal::candidates(const Failure& failure, Duration healthy) const {
  std::vector<Remedy> remedies = remedies_for(failure, healthy);
  for (Remedy& remedy : remedies) turn_switch_off(failure.pool(), remedy);
  std::erase_if(remedies, [&](const Remedy& remedy) {
    // The gate has no long transaction and no long loan, so it could not show what harm those two limits do.
    const bool is_safe =
        remedy.kind == Remedy::Kind::mends || remedy.role == "give_up" ||
        (remedy.kind == Remedy::Kind::protects && !contains({"transaction", "reclaim"}, remedy.role));
    // Another cache time means another JVM to warm up.
    const bool is_idle =
        remedy.role == "dns" && failure.scenario().first_fault(Effect::moves_name) == nullptr;
    return !is_safe || is_idle || !can_take_(remedy.patch) || std::ranges::count(adopted_, remedy.patch) > 0;
  });
  return remedies;
}

std::optional<Fix> Proposal::prove_fix(const Failure& failure) {
  on_proof_(failure.report().scenario);
  Examiner examiner(failure, trials_);
  std::optional<Fix> fix;
  const bool repeats = examiner.failure_repeats();
  if (repeats) fix = find_fix(candidates(failure, examiner.longest_healthy_call()), examiner, trials_.jobs());
  if (fix) {
    const Frequency before = examiner.failures_seen();
    proofs_.push_back(fmt::format("{}: {} (failed {} of {} before, 0 of {} after)", failure.report().scenario,
                                  in_words(*fix, failure.pool()), before.failed, before.runs,
                                  examiner.passes_of(*fix)));
  } else {
    hopeless_[failure.report().scenario] = repeats;
  }
  return fix;
}

void Proposal::adopt(const Remedy& remedy, const Scenario& scenario) {
  patch_.update(remedy.patch, /*merge_objects=*/true);
  adopted_.push_back(remedy.patch);
  const Json setting = descriptor_of(scenario.pools.front().driver, scenario.engine())
                           .at("settings")
                           .value("lifetime", Json::object());
  const Json length = remedy.patch.value("settings", Json::object()).value(setting.value("name", ""), Json());
  if (length.is_string()) lifetime_ = parse_duration(length.get<std::string>());
  if (length.is_number())
    lifetime_ = length.get<long long>() * (setting.value("unit", "") == "s" ? 1000ms : 1ms);
}

bool Proposal::add_round(std::vector<GateRun> runs) {
  // Experiments on the one with the fewest calls cost the least.
  std::ranges::stable_sort(runs, {}, calls_in);
  std::map<std::string, Remedy> by_role;
  const auto is_adopted = [&](const Remedy& remedy) { return by_role.contains(remedy.role); };
  for (const bool needs_advice : {true, false}) {
    for (const GateRun& run : runs) {
      if (!may_mend(run) || (!needs_advice && !by_role.empty())) continue;
      const Failure failure(*run.planned.scenario, run.report);
      const std::vector<Remedy> advised = advised_by(run.report, candidates(failure, {}));
      if ((needs_advice && advised.empty()) || std::ranges::any_of(advised, is_adopted)) continue;
      for (const Remedy& remedy : prove_fix(failure).value_or(Fix())) {
        const auto [earlier, is_new] = by_role.emplace(remedy.role, remedy);
        if (is_new || earlier->second.patch != earlier->second.strict_patch)
          adopt(earlier->second = remedy, failure.scenario());
      }
    }
  }
  return !by_role.empty();
}

Names Proposal::notes(const std::vector<GateRun>& latest) const {
  Names notes;
  if (lifetime_) {
    notes.push_back(fmt::format("a lifetime of {} means {} reconnects an hour for each connection",
                                describe(*lifetime_), 1h / *lifetime_));
  }
  Names uncured;
  Names unsteady;
  for (const GateRun& run : latest) {
    const auto found = hopeless_.find(run.report.scenario);
    if (found != hopeless_.end() && !checks_that("fail", run.report).empty())
      (found->second ? uncured : unsteady).push_back(found->first);
  }
  if (!uncured.empty()) notes.push_back("no change that was tried cured " + join(uncured));
  if (!unsteady.empty())
    notes.push_back("no change was tried for a failure that did not repeat: " + join(unsteady));
  return notes;
}

}  // namespace poolchaos
