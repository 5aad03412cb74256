#pragma once

#include "harness/result/run_report.hpp"

namespace poolchaos {

/// Nothing if there are no lines.
std::string render_list(const std::string& heading, const Names& lines);

/// What was tested, how it fared, and its worst hang. Each line is indented.
std::string render_verdict(const std::vector<RunReport>& runs, bool assumes_versions);

/// As in "3 of 12 scenarios exceed a budget".
std::string over_budget(const std::vector<RunReport>& runs);

/// The table, warnings, and the reasons for the other hangs. `after` may have any of the scenarios of
/// `before`.
std::string render_audit_details(const std::vector<RunReport>& before, const std::vector<RunReport>& after);

/// Those of a SourceAudit. `for_which` follows the heading's first words, and may be empty.
std::string render_proofs(const std::string& for_which, const std::vector<ProvedChange>& proofs,
                          const std::optional<Costs>& costs);
std::string render_trade_offs(const std::string& for_which, const std::vector<TradeOff>& trade_offs);

}  // namespace poolchaos
