#pragma once

#include "harness/history/history.hpp"
#include "harness/judge/diagnosis/fact.hpp"
#include "harness/result/result.hpp"
#include "harness/scenario/scenario.hpp"

namespace poolchaos {

Diagnosis diagnosis_of(const Facts& facts, const Scenario& scenario, const History& history);

}  // namespace poolchaos
