#pragma once

#include <optional>
#include <vector>

#include "harness/host/input_files.hpp"
#include "harness/result/run_report.hpp"
#include "harness/scenario/scenario.hpp"

namespace poolchaos {

/// What the command line asks to run.
struct Request {
  /// Scenario files and folders.
  std::vector<Path> inputs;
  /// Scenarios that are in no file.
  std::vector<Scenario> scenarios;
  /// If any, they replace each scenario's pools and its `expect_fail`.
  std::vector<Path> pool_files;
  /// Likewise, pools that are in no file.
  std::vector<Pool> pools;
  /// A pool whose driver runs every pool in place of their own.
  std::optional<Pool> driver;
  /// As a scenario's `app`, in place of any that they have; or null.
  Json app;
  /// Those of its dependencies that are the target in turn. By default each is, unless a scenario names one.
  Names dependencies;
  Overrides overrides;
  std::optional<long long> seed;
  std::optional<std::string> clock;
  std::optional<std::string> engine;
  /// A team's known failures, which count beside a scenario's own.
  std::optional<Node> expectations;
  /// See sweep_pool(). Like `pool_files`, they leave a scenario's `expect_fail` behind.
  Names sweeps;
  /// How often each run is made, with seeds that count up.
  int repeats = 1;
  /// Only every `shards`-th run is made, beginning with number `shard`, from 1.
  size_t shard = 1;
  size_t shards = 1;
  Path out;
};

/// One scenario with one pool.
struct PlannedRun {
  std::string scenario_name;
  std::string pool_name;
  /// Resolved: it depends on no other file and no parameter. None if the run is skipped.
  std::optional<Scenario> scenario;
  std::string why_skipped;
  Path folder;
  /// From 1, or 0 if it is not repeated.
  int repeat = 0;
  /// The values of the secret parameters that went into it.
  Names secrets;
  /// Of a run that mostly waits, and so takes none of the jobs once it has started: the memory that it needs.
  std::optional<long long> waits_in;

  RunReport blank_report() const {
    return {.scenario = scenario_name,
            .pool = pool_name,
            .repeat = repeat,
            .folder = folder,
            .why_skipped = why_skipped};
  }
};

/// What the scenario uses and that engine or driver cannot do, in a sentence; empty if there is nothing.
std::string what_is_lacking(const Scenario& scenario, const Pool& pool, const EngineKind& engine);

/// Reads a scenario, and validates all of it, for `clock` or else for its own.
Scenario load_scenario(const std::shared_ptr<const Document>& document, const Overrides& overrides,
                       const std::optional<std::string>& clock = std::nullopt);

/// Validates everything, and throws on bad input before anything starts.
std::vector<PlannedRun> plan_runs(const Request& request);

/// The checks that a file given to --expect says must fail for this scenario and pool. The file's
/// `expect_fail` maps a scenario's name to a list of checks, for any pool, or to pool names with a list each.
std::vector<KnownFailure> known_failures(const Node& file, const Scenario& scenario, const std::string& pool);
/// Reads such a file, and validates what does not depend on a scenario.
Node load_known_failures(const Path& file);

/// The pool once for each combination of values. Each of `sweeps` is "PATH=VALUE,VALUE", where PATH leads to
/// a key of a pool file, as in "timeouts.socket". Each variant's name says what its values are.
std::vector<Pool> sweep_pool(const Pool& pool, const Names& sweeps);

}  // namespace poolchaos
