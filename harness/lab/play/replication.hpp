#pragma once

#include "harness/lab/play/lab.hpp"

namespace poolchaos {

/// Makes each replica follow its source, and returns once all have caught up. The primaries must have had
/// their set-up, since from here on a commit may wait for the loop. Throws if that takes over `limit`.
void start_replication(const Scenario& scenario, Lab& lab, Duration limit);
/// Makes each copy a primary of its own, once it has all that its primary has now.
void detach_copies(const Scenario& scenario, Lab& lab, Duration limit);

}  // namespace poolchaos
