#pragma once

#include "harness/judge/run_report.hpp"

namespace poolchaos {

/// Nothing if there are no lines.
std::string render_list(const std::string& heading, const Names& lines);

/// What ran through the gate, and the reasons for the worst hangs.
std::string render_gate_findings(std::vector<RunReport> runs, bool is_proposal);

/// The table and the conclusion. `after` is empty, or in the order of `before`.
std::string render_audit(const std::vector<RunReport>& before, const std::vector<RunReport>& after,
                         const Path& report);

}  // namespace poolchaos
