#pragma once

#include "harness/judge/run_report.hpp"

namespace poolchaos {

/// What a result says beside its verdict. One from before there were notes has none.
inline Names notes_of(const Json& result) {
  return result.value("notes", Names());
}

/// Each different diagnosis in a result.
Names diagnoses_of(const Json& result);

std::string name_of(RunReport::Standing standing);

/// The sentences that come before all else if the runs were interrupted; and else nothing.
std::string interruption_in_words(const std::vector<RunReport>& reports);

/// "3 runs: 2 as expected, 1 skipped and so not tested"
std::string summary_of(const std::vector<RunReport>& reports);

/// The result's longest call, in seconds, and whether that was still hung at the end.
std::pair<double, bool> longest_call(const Json& result);

}  // namespace poolchaos
