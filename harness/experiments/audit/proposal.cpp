#include "harness/experiments/audit/proposal.hpp"

#include <algorithm>

#include "harness/experiments/prove/fix_finder.hpp"

namespace poolchaos {
namespace {

/// A file can say "false" where it could not take a key out.
void turn_switch_off(const Json& pool, Remedy& remedy) {
  if (remedy.kind != Remedy::Kind::resets || remedy.role != "give_up") return;
  const std::string name = keys_of(remedy.patch.at("settings")).front();
  if (pool.at("settings").at(name) == true)
    remedy.strict_patch = remedy.patch = {{"settings", {{name, false}}}};
}

/// By name, since a file may hold a limit in another place than the experiment did.
bool sets(const Remedy& remedy, const Change& change, const Json& descriptor) {
  const auto is_it = [&](const Change& each) {
    return each.setting == change.setting || each.key == change.key;
  };
  return std::ranges::any_of(named_changes(descriptor, Json::object(), remedy.patch), is_it) ||
         remedy.patch.contains(change.key);
}

}  // namespace

Proposal::Proposal(const AuditedPool& pool, const Scenario& first, Trials& trials,
                   std::function<bool(const Json&)> can_take,
                   std::function<void(const std::string&)> on_proof)
    : first_pool_(pool.file),
      may_be_a_replicas_(pool.may_be_a_replicas),
      descriptor_(descriptor_of(first.pools.front().driver, first.engine())),
      trials_(trials),
      meter_(first, trials),
      can_take_(std::move(can_take)),
      on_proof_(std::move(on_proof)) {}

void Proposal::start_from(const Proposal& other, const std::string& name) {
  patch_ = other.patch_;
  adopted_ = other.adopted_;
  for (Proved& each : adopted_)
    each.evidence = fmt::format("on {}, which fails alike; here only the gate was run", name);
}

bool Proposal::may_mend(const GateRun& run) const {
  return run.report.any_check(Verdict::fail) && !hopeless_.contains(run.report.scenario);
}

std::vector<Remedy> Proposal::candidates(const Failure& failure, Duration healthy) const {
  std::vector<Remedy> remedies = remedies_for(failure, healthy);
  for (Remedy& remedy : remedies) {
    turn_switch_off(failure.pool(), remedy);
    if (may_be_a_replicas_ && contains({"read_only", "writable_host"}, remedy.role))
      remedy.harm = "is only for a pool that writes, and this one may be meant for a replica";
    if (remedy.role == "dns" && !can_take_(remedy.patch))
      remedy.harm = "belongs in the JVM's java.security, which is no file of the project";
  }
  std::erase_if(remedies, [&](const Remedy& remedy) {
    // The gate has no long transaction and no long loan, so it could not show what harm those two limits do.
    const bool is_safe =
        remedy.kind == Remedy::Kind::mends || remedy.role == "give_up" ||
        (remedy.kind == Remedy::Kind::protects && !contains({"transaction", "reclaim"}, remedy.role));
    // Another cache time means another JVM to warm up.
    const bool is_idle =
        remedy.role == "dns" && failure.scenario().first_fault(Effect::moves_name) == nullptr;
    const auto is_it = [&](const Proved& each) { return each.remedy.patch == remedy.patch; };
    return !is_safe || is_idle || (remedy.role != "dns" && !can_take_(remedy.patch)) ||
           std::ranges::any_of(adopted_, is_it);
  });
  return remedies;
}

std::vector<Proposal::Proved> Proposal::prove_fix(const Failure& failure) {
  const std::string& scenario = failure.report().scenario;
  on_proof_(scenario);
  Examiner examiner(failure, trials_, meter_);
  const bool repeats = examiner.failure_repeats();
  const auto cure =
      repeats ? find_cure(candidates(failure, examiner.longest_healthy_call()), examiner, trials_.jobs())
              : std::nullopt;
  if (!cure || !cure->harm.empty()) {
    hopeless_[scenario] = repeats;
    if (!cure) return {};
    const Json pool = applied(cure->fix, failure.pool());
    trade_offs_[scenario] = {scenario, named_changes(descriptor_, failure.pool(), pool), cure->harm,
                             meter_.costs_of(pool)};
    return {};
  }
  const Frequency before = examiner.failures_seen();
  std::vector<Proved> proved;
  for (const Remedy& remedy : cure->fix) {
    proved.push_back({scenario, remedy,
                      fmt::format("failed {} of {} before, 0 of {} after", before.failed, before.runs,
                                  examiner.passes_of(cure->fix))});
  }
  return proved;
}

std::vector<Proposal::Proved> Proposal::prove_fix_after(const Fix& earlier, const Failure& failure) {
  const Json scenario = failure.with(applied(earlier, failure.pool()));
  const RunReport& left = trials_.of(scenario);
  if (!left.any_check(Verdict::fail)) return {};
  const Scenario changed = load_trial(scenario);
  return prove_fix(Failure(changed, left));
}

bool Proposal::add_round(std::vector<GateRun> runs) {
  // Experiments on the one with the fewest calls cost the least.
  std::ranges::stable_sort(runs, {}, [](const GateRun& run) { return run.report.result->calls(); });
  Fix so_far;
  const auto is_adopted = [&](const Remedy& remedy) {
    return std::ranges::count(so_far, remedy.role, &Remedy::role) > 0;
  };
  for (const bool needs_advice : {true, false}) {
    for (const GateRun& run : runs) {
      if (!may_mend(run) || (!needs_advice && !so_far.empty())) continue;
      const Failure failure(*run.planned.scenario, run.report);
      const std::vector<Remedy> advised = advised_by(run.report, candidates(failure, {}));
      if ((needs_advice && advised.empty()) || std::ranges::any_of(advised, is_adopted)) continue;
      for (const Proved& proved : so_far.empty() ? prove_fix(failure) : prove_fix_after(so_far, failure)) {
        so_far.push_back(proved.remedy);
        patch_.update(proved.remedy.patch, /*merge_objects=*/true);
        adopted_.push_back(proved);
      }
    }
  }
  return !so_far.empty();
}

std::vector<ProvedChange> Proposal::proofs_of(const Json& pool_file) const {
  std::vector<ProvedChange> proofs;
  for (const Change& change : named_changes(descriptor_, first_pool_, pool_file)) {
    proofs.push_back({change});
    for (const Proved& each : adopted_) {
      if (sets(each.remedy, change, descriptor_)) proofs.back() = {change, each.scenario, each.evidence};
    }
  }
  return proofs;
}

std::vector<TradeOff> Proposal::trade_offs(const std::vector<GateRun>& latest) const {
  std::vector<TradeOff> found;
  for (const GateRun& run : latest) {
    if (run.report.any_check(Verdict::fail) && trade_offs_.contains(run.report.scenario))
      found.push_back(trade_offs_.at(run.report.scenario));
  }
  return found;
}

Names Proposal::notes(const std::vector<GateRun>& latest) const {
  Names notes;
  for (const Proved& each : adopted_) {
    if (!each.remedy.caveat.empty() && !contains(notes, each.remedy.caveat))
      notes.push_back(each.remedy.caveat);
  }
  Names uncured;
  Names unsteady;
  for (const GateRun& run : latest) {
    const auto found = hopeless_.find(run.report.scenario);
    if (found != hopeless_.end() && run.report.any_check(Verdict::fail) &&
        !trade_offs_.contains(found->first))
      (found->second ? uncured : unsteady).push_back(found->first);
  }
  if (!uncured.empty()) notes.push_back("no change that was tried cured " + join(uncured));
  if (!unsteady.empty())
    notes.push_back("no change was tried for a failure that did not repeat: " + join(unsteady));
  return notes;
}

}  // namespace poolchaos
