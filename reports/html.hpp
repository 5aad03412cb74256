#pragma once

#include "harness/judge/comparison.hpp"

namespace poolchaos {

/// One page that needs no other file: the matrix of scenarios by pools, and then each scenario's pools side
/// by side, with their checks, diagnoses and timelines. Only the timelines need scripts.
std::string render_html(const std::string& title, const std::vector<RunReport>& reports,
                        const Comparison& comparison);

}  // namespace poolchaos
