#pragma once

#include "harness/judge/comparison.hpp"

namespace poolchaos {

/// Writes OUT/report.html.
void publish_report(const Path& out, const std::vector<RunReport>& reports, const Comparison& comparison);

/// Writes compare.html, compare.md and compare.json in `out`.
void publish_comparison(const Path& out, const std::vector<RunReport>& reports, const Comparison& comparison);

}  // namespace poolchaos
