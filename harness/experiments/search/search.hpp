#pragma once

#include "harness/experiments/trials.hpp"
#include "harness/result/budgets.hpp"
#include "harness/result/search_summary.hpp"

namespace poolchaos {

struct SearchRequest {
  Pool pool;
  /// If that is a program, as a scenario's `app`.
  Json app;
  /// The one of its dependencies that the faults aim at, if it has any.
  std::string dependency;
  std::string engine;
  Budgets budgets;
  /// How many scenarios to draw, over all the shards; or else how much real time to take.
  size_t runs = 0;
  std::optional<Duration> time;
  long long seed = 1;
  size_t shard = 1;
  size_t shards = 1;
  bool is_guided = true;
  TrialOptions options;
  Path out;
};

/// How a search is followed.
struct SearchProgress {
  /// After each batch of drawn scenarios.
  std::function<void(const SearchSummary& summary)> on_drawn;
  /// A failure with a new cause, as the summary has it.
  std::function<void(const SearchFinding& finding)> on_found;
  std::function<void(const SearchFinding& finding)> on_shrinking;
};

struct SearchResult {
  SearchSummary summary;
  /// The healthy run, and one for each finding.
  std::vector<RunReport> reports;
  /// The signal that cut it short, or 0.
  int interrupted_by = 0;
};

/// Looks for failures of the pool. What it has found is in `out` at every moment. Throws if the pool cannot
/// run.
SearchResult search(const SearchRequest& request, const SearchProgress& progress);

}  // namespace poolchaos
