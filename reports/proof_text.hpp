#pragma once

#include "harness/judge/run_report.hpp"

namespace poolchaos {

/// What the experiments on a run showed, a line for each point; none if there were none.
Names proof_lines(const Json& result);

}  // namespace poolchaos
