#pragma once

#include "harness/result/run_report.hpp"

namespace poolchaos {

/// A line on how to work offline, if a program that failed was a build tool that tried to download something.
/// Otherwise it is empty.
std::string advise_on_downloads(const std::vector<RunReport>& reports);

}  // namespace poolchaos
