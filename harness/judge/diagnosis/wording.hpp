#pragma once

#include "harness/history/history.hpp"
#include "harness/judge/diagnosis/fact.hpp"
#include "harness/scenario/scenario.hpp"

namespace poolchaos {

std::string put_into_words(const Facts& facts, const Scenario& scenario, const History& history);
/// A check's `findings` in result.json.
Json facts_as_json(const Facts& facts);

}  // namespace poolchaos
