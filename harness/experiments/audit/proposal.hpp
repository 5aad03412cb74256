#pragma once

#include "harness/experiments/prove/examiner.hpp"

namespace poolchaos {

/// One of the gate's scenarios on one pool.
struct GateRun {
  PlannedRun planned;
  RunReport report;
  Json pool_file;
};

/// Changes to one pool, each proved on a scenario that the pool failed. It never lengthens a limit, resizes
/// the pool or changes a version.
class Proposal {
 public:
  /// `can_take` tells whether the user's file could express a patch. `on_proof` is told each scenario's name.
  Proposal(Trials& trials, std::function<bool(const Json&)> can_take,
           std::function<void(const std::string&)> on_proof)
      : trials_(trials), can_take_(std::move(can_take)), on_proof_(std::move(on_proof)) {}

  /// Begins with what was proved for the data source `name`, which fails in the same way.
  void start_from(const Proposal& other, const std::string& name);
  /// Whether the run failed, and no fix has been sought for it in vain.
  bool may_mend(const GateRun& run) const;
  /// Adds fixes for those runs of the pool as it now is. One that a fix of this round may cure too is left
  /// for the next. False if it found none.
  bool add_round(std::vector<GateRun> runs);

  /// For the pool's file, as RFC 7386 has it.
  const Json& patch() const { return patch_; }
  /// What each fix was proved on.
  const Names& proofs() const { return proofs_; }
  /// What the fixes cost, and why none was found for those of the runs that still fail.
  Names notes(const std::vector<GateRun>& latest) const;

 private:
  std::vector<Remedy> candidates(const Failure& failure, Duration healthy) const;
  std::optional<Fix> prove_fix(const Failure& failure);
  void adopt(const Remedy& remedy, const Scenario& scenario);

  Trials& trials_;
  std::function<bool(const Json&)> can_take_;
  std::function<void(const std::string&)> on_proof_;
  Json patch_ = Json::object();
  /// If the pool still lacks one of these, the file could not take it after all.
  std::vector<Json> adopted_;
  std::optional<Duration> lifetime_;
  Names proofs_;
  /// The scenarios that got no fix, and whether their failure repeated, so that any was tried.
  std::map<std::string, bool> hopeless_;
};

}  // namespace poolchaos
