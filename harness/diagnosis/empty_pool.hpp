#pragma once

#include "harness/diagnosis/setting_names.hpp"
#include "harness/history/history.hpp"
#include "harness/scenario/scenario.hpp"

namespace poolchaos {

/// Why the pool had no connection to lend at that time, to `waiter` if there is one, and what to change.
std::string explain_empty_pool(const Scenario& scenario, const History& history, const SettingNames& names,
                               Duration at, const Call* waiter);

}  // namespace poolchaos
