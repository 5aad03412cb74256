#pragma once

#include <optional>
#include <vector>

#include "harness/scenario/scenario.hpp"

namespace poolchaos {

/// What the command line asks to run.
struct Request {
  /// Scenario files and folders.
  std::vector<Path> inputs;
  /// If any, they replace each scenario's pools and its `expect_fail`.
  std::vector<Path> pool_files;
  /// A pool whose driver runs every pool in place of their own.
  std::optional<Pool> driver;
  Overrides overrides;
  std::optional<long long> seed;
  std::optional<std::string> clock;
  std::optional<std::string> engine;
  /// A team's known failures, which count beside a scenario's own.
  std::optional<Node> expectations;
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
};

/// Reads a scenario, and validates all of it, for `clock` or else for its own.
Scenario load_scenario(const std::shared_ptr<const Document>& document, const Overrides& overrides,
                       const std::optional<std::string>& clock = std::nullopt);
Scenario read_resolved(const Json& resolved, const Path& shown_as);

/// The JSON files that these files and folders stand for, folders in name order at any depth.
/// The results of earlier runs are passed over.
std::vector<Path> list_files(const std::vector<Path>& inputs);

/// Whether it is a pool file rather than a scenario, judging by its keys.
bool is_pool_file(const Document& document);

/// Validates everything, and throws on bad input before anything starts.
std::vector<PlannedRun> plan_runs(const Request& request);

}  // namespace poolchaos
