#pragma once

#include "reports/run_report.hpp"

namespace poolchaos {

/// A row for each scenario: its longest hang and time to recovery, and beside them those `after`, if there
/// are any. Both lists are in the same order.
std::string render_audit_table(const std::vector<RunReport>& before, const std::vector<RunReport>& after);

/// The result's longest call, in seconds, and whether that was still hung at the end.
std::pair<double, bool> longest_call(const Json& result);

}  // namespace poolchaos
