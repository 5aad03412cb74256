#pragma once

#include "harness/diagnosis/setting_names.hpp"
#include "harness/history/history.hpp"
#include "harness/scenario/scenario.hpp"

namespace poolchaos {

/// Where a call waited, what the network did, which timer ended the wait or was missing, and what to change.
std::string tell_call(const Scenario& scenario, const History& history, const SettingNames& names,
                      const Call& call, bool advise = true);

/// The same for a call that kept others waiting. It does not go on to those that this one waited for.
std::string tell_holder(const Scenario& scenario, const History& history, const SettingNames& names,
                        const Call& call);

}  // namespace poolchaos
