#pragma once

#include <string>
#include <vector>

#include "harness/base/json.hpp"

namespace poolchaos {

/// How one run came out. Reports render these and decide nothing.
struct RunReport {
  std::string scenario;
  std::string pool;
  /// As in result.json; null if the run did not get that far.
  Json result;
  std::string why_skipped;
  /// Why the run could not start or go on.
  std::string error;
  /// The signal that cut it short, or 0.
  int interrupted_by = 0;

  /// In order of precedence for the exit status.
  enum class Standing { skipped, as_expected, unknown, unexpected, error };
  Standing standing() const;
};

/// Of a check in a result: as_expected, unknown or unexpected.
RunReport::Standing standing_of(const Json& check);

int exit_status(const std::vector<RunReport>& reports);

}  // namespace poolchaos
