#pragma once

#include "harness/diagnosis/fact.hpp"
#include "harness/history/history.hpp"
#include "harness/scenario/scenario.hpp"

namespace poolchaos {

std::string put_into_words(const Facts& facts, const Scenario& scenario, const History& history);
/// A check's `findings` in result.json.
Json facts_as_json(const Facts& facts);

/// "connection 3 waited 15 min for an answer from server a"
std::string describe_exchange(const History& history, const Operation& exchange);

}  // namespace poolchaos
