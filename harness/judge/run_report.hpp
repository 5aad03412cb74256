#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/base/json.hpp"
#include "harness/base/text.hpp"
#include "harness/os/files.hpp"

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
  /// As in result.json; null if the run did not get that far.
  Json result;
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

  /// In order of precedence for the exit status.
  enum class Standing { skipped, as_expected, unknown, unexpected, error };
  Standing standing() const;
  /// Whether its checks have something to say: it ran, or had failed for certain before it broke off.
  bool has_verdicts() const { return !result.is_null() && (error.empty() || result.at("verdict") == "fail"); }
  /// Whether an interruption kept it from beginning or from ending.
  bool was_cut_off() const;
  /// Whether a check failed that was not expected to, or went beyond its ceiling.
  bool has_new_failure() const;
  /// "scenario / pool", and which repeat.
  std::string title() const;
  /// All that its pool file sets, by dotted path.
  std::map<std::string, std::string> pool_settings() const;
};

/// Of a check in a result: as_expected, unknown or unexpected.
RunReport::Standing standing_of(const Json& check);

/// A result's checks, each under a name of its own: one that is shared gets " (2)" and so on.
std::vector<std::pair<std::string, const Json*>> named_checks(const Json& result);

/// A result whose diagnoses end before their untried advice.
Json without_advice(Json result);

/// The signal that cut any of them short, or 0.
int interruption_of(const std::vector<RunReport>& reports);

int exit_status(const std::vector<RunReport>& reports);

}  // namespace poolchaos
