#pragma once

#include "harness/lab/play/lab.hpp"

// Requests to an app that are no part of the workload. Each waits within a limit.
namespace poolchaos {

/// Returns once its read and its write have succeeded. If they do not, it would fail any scenario for a
/// reason that is no fault's, so this throws.
void require_healthy_app(const Scenario& scenario, Lab& lab);

/// How many slow requests it has running on the servers at once, when it is sent more than that.
long long measure_capacity(const Scenario& scenario, Lab& lab);
/// Records how many of `wanted` it gets to run at once within `limit`.
void probe_capacity(const Scenario& scenario, Lab& lab, long long wanted, Duration limit);

}  // namespace poolchaos
