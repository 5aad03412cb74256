#pragma once

#include "harness/experiments/prove/examiner.hpp"
#include "harness/project/audited_file.hpp"

namespace poolchaos {

/// One of the gate's scenarios on one pool.
struct GateRun {
  PlannedRun planned;
  RunReport report;
  Json pool_file;
};

/// Harmless changes to one pool, each proved on a scenario that the pool failed. It never lengthens a limit,
/// resizes the pool or changes a version.
class Proposal {
 public:
  /// `first` is a scenario with the pool as it is. `can_take` tells whether the user's file could express a
  /// patch. `on_proof` is told each scenario's name.
  Proposal(const AuditedPool& pool, const Scenario& first, Trials& trials,
           std::function<bool(const Json&)> can_take, std::function<void(const std::string&)> on_proof);

  /// Begins with what was proved for the data source `name`, which fails in the same way.
  void start_from(const Proposal& other, const std::string& name);
  /// Whether the run failed, and no fix has been sought for it in vain.
  bool may_mend(const GateRun& run) const;
  /// Adds fixes for those runs of the pool as it now is. One that a fix of this round may cure too is left
  /// for the next. False if it found none.
  bool add_round(std::vector<GateRun> runs);

  /// For the pool's file, as RFC 7386 has it.
  const Json& patch() const { return patch_; }
  /// How that pool file differs from the first.
  std::vector<ProvedChange> proofs_of(const Json& pool_file) const;
  Costs costs_of(const Json& pool_file) { return meter_.costs_of(pool_file); }
  /// For those of the runs that still fail.
  std::vector<TradeOff> trade_offs(const std::vector<GateRun>& latest) const;
  /// The fixes' caveats, and why none was found for the other runs that still fail.
  Names notes(const std::vector<GateRun>& latest) const;

 private:
  struct Proved {
    std::string scenario;
    Remedy remedy;
    std::string evidence;
  };

  std::vector<Remedy> candidates(const Failure& failure, Duration healthy) const;
  std::vector<Proved> prove_fix(const Failure& failure);
  /// For what is left of the failure after those changes. A cure may need them, and its costs add to theirs.
  std::vector<Proved> prove_fix_after(const Fix& earlier, const Failure& failure);

  Json first_pool_;
  bool may_be_a_replicas_;
  Json descriptor_;
  Trials& trials_;
  CostMeter meter_;
  std::function<bool(const Json&)> can_take_;
  std::function<void(const std::string&)> on_proof_;
  Json patch_ = Json::object();
  /// If the pool still lacks one of these, the file could not take it after all.
  std::vector<Proved> adopted_;
  /// The scenarios that got no fix, and whether their failure repeated, so that any was tried.
  std::map<std::string, bool> hopeless_;
  std::map<std::string, TradeOff> trade_offs_;
};

}  // namespace poolchaos
