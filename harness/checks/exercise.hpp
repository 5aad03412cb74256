#pragma once

#include "harness/checks/fault_hits.hpp"

namespace poolchaos {

/// Why a program's run did not put it to the test that the check is about; empty if it did.
std::string why_not_exercised(const CheckSpec& check, const Scenario& scenario, const History& history,
                              const std::vector<Impact>& impacts);

}  // namespace poolchaos
