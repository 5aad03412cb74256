#pragma once

#include "reports/html.hpp"

namespace poolchaos {

/// Each throws if a file of the user's is in the way. A command calls them before its work begins.
void claim_page(const Path& file);
void claim_comparison(const Path& out);

/// Writes OUT/report.html, which opens with the best pool if several ran every scenario.
void publish_report(const Path& out, const std::vector<RunReport>& reports, const Comparison& comparison);
/// The same for an audit or a search, which has an answer of its own.
void publish_answer(const Path& file, const std::string& title, const std::vector<Lead>& leads,
                    const std::vector<RunReport>& reports, const Comparison& comparison);

/// Writes compare.html, compare.md and compare.json in `out`.
void publish_comparison(const Path& out, const std::vector<RunReport>& reports, const Comparison& comparison);

}  // namespace poolchaos
