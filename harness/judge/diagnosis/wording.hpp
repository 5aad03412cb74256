#pragma once

#include "harness/history/history.hpp"
#include "harness/judge/diagnosis/fact.hpp"
#include "harness/scenario/scenario.hpp"

namespace poolchaos {

/// A failed check's `diagnosis`, the `advice` that it ends with, if any, and its `findings`.
Json diagnosis_of(const Facts& facts, const Scenario& scenario, const History& history);

}  // namespace poolchaos
