#pragma once

#include "harness/experiments/prove/failure.hpp"

// What it takes to rule out that a fix passed by chance.
namespace poolchaos {

/// How often a change that does nothing would see all those failures fall before it, and none in `passes`
/// runs after it: Fisher's exact test, one-sided.
double luck_of(const Frequency& before, size_t passes);

/// The most luck that the `nth` candidate may be left with, from 1. Over any number of candidates these add
/// up to less than 1 in 1,000.
double luck_allowed(size_t nth);

/// How many runs in a row must pass before the failure is gone, but for 1 case in 100.
size_t runs_to_rule_out(const Frequency& before);

/// Whether the scenario has something in it that can turn out differently each time, so that three failures
/// in a row do not show that it always fails.
bool draws_on_chance(const Scenario& scenario);

/// Whether only calls that were too long failed `before`, and a timeout that did not fire there ends them
/// `after`. A fix that is seen at work did not pass by luck.
bool shows_a_timeout_at_work(const Failure& failure, const RunReport& before, const RunReport& after);

}  // namespace poolchaos
