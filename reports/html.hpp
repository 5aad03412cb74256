#pragma once

#include "harness/result/comparison.hpp"

namespace poolchaos {

/// A part of the answer that a page opens with.
struct Lead {
  std::string heading;
  Names paragraphs;
  /// A patch or a command, to copy.
  std::string code;
  /// The scenario that shows it, if one of the page's does.
  std::string scenario;
};

/// One page that needs no other file: the leads, the matrix of scenarios by pools, and then each scenario's
/// pools side by side, with their checks, diagnoses, proofs and timelines. Only the timelines need scripts.
std::string render_html(const std::string& title, const std::vector<Lead>& leads,
                        const std::vector<RunReport>& reports, const Comparison& comparison);

}  // namespace poolchaos
