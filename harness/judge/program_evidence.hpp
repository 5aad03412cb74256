#pragma once

#include "harness/judge/checks/check.hpp"
#include "harness/judge/fault_hits.hpp"

// How checks apply to a whole program, about which less is known than about a pool behind a driver.
namespace poolchaos {

/// A check on one of the pool's workloads, which a program does not play, is about all of the program's
/// calls.
CheckSpec as_for_program(CheckSpec spec, const Scenario& scenario);

/// What the check finds, unless the evidence about a program cannot carry that.
Finding judge_program(const CheckSpec& spec, const Scenario& scenario, const History& history,
                      const std::vector<Impact>& impacts);

/// Whether a program that requests drive has ended, although nothing told it to and no check expects that.
bool has_died(const Scenario& scenario, const History& history);

/// If the program's end bears on the failure, makes it the diagnosis or a part of it, and returns true.
bool add_programs_end(Facts& facts, const Finding& failure, const Scenario& scenario, const History& history,
                      const std::vector<Impact>& impacts);

/// The longest waits on the wire, for the result.
std::vector<WaitResult> longest_waits(const History& history);

/// Why a program's run did not put it to the test that the check is about; empty if it did.
std::string why_not_exercised(const CheckSpec& check, const Scenario& scenario, const History& history,
                              const std::vector<Impact>& impacts);

}  // namespace poolchaos
