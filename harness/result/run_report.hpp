#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/base/json.hpp"
#include "harness/base/text.hpp"
#include "harness/os/files.hpp"
#include "harness/result/result.hpp"

namespace poolchaos {

/// The `why_skipped` of a run that an interruption kept from beginning.
inline constexpr const char* kInterrupted = "interrupted";

/// How one run came out. Reports render these and decide nothing.
struct RunReport {
  std::string scenario;
  std::string pool;
  /// From 1, or 0 if the run is not repeated.
  int repeat = 0;
  Path folder;
  /// As in scenario.json.
  Json inputs;
  /// None if the run did not get that far.
  std::optional<Result> result;
  /// The text of timeline.json, or empty. A batch keeps one for each run, and a tree would be much larger.
  std::string timeline;
  std::string why_skipped;
  /// Why the run could not start or go on.
  std::string error;
  /// The signal that cut it short, or 0.
  int interrupted_by = 0;
  /// Of a proof: its runs, and the text of the pool file that cured it, if one did.
  std::vector<RunReport> experiments;
  std::string fixed_pool;

  Standing standing() const;
  /// Whether its checks have something to say: it ran, or had failed for certain before it broke off.
  bool has_verdicts() const { return result && (error.empty() || result->verdict == Verdict::fail); }
  /// Whether it ran as written, so that its checks could pass.
  bool was_judged() const { return result && !result->not_judged; }
  /// None if it has no result.
  std::vector<CheckResult> checks_that(Verdict verdict) const;
  bool any_check(Verdict verdict) const { return !checks_that(verdict).empty(); }
  /// Empty if it has no result, or its pool did not say.
  Effective effective() const {
    return result ? result->setup.effective().value_or(Effective()) : Effective();
  }
  /// Whether an interruption kept it from beginning or from ending.
  bool was_cut_off() const;
  /// Whether a check failed that was not expected to, or went beyond its ceiling.
  bool has_new_failure() const;
  /// "scenario / pool", and which repeat.
  std::string title() const;
  /// All that its pool file sets, by dotted path.
  std::map<std::string, std::string> pool_settings() const;
};

/// How far a batch of runs has got.
struct BatchStatus {
  size_t done = 0;
  size_t total = 0;
  /// The scenarios under way.
  Names running;
  /// None until there is something to go by.
  std::optional<Duration> left;
};

/// The signal that cut any of them short, or 0.
int interruption_of(const std::vector<RunReport>& reports);

int exit_status(const std::vector<RunReport>& reports);

}  // namespace poolchaos
