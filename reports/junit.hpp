#pragma once

#include "harness/result/run_report.hpp"

namespace poolchaos {

/// JUnit XML, with a suite for each run and a case for each check.
std::string render_junit(const std::vector<RunReport>& reports);

}  // namespace poolchaos
