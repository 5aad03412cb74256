#pragma once

#include "harness/scenario/servers.hpp"

// The engines that stand in front of other servers. Each is a `command` server whose files are written here.
namespace poolchaos {

inline const Names kProxies{"pgbouncer", "haproxy"};

/// Fills in all but its engine, which is its backends'.
void read_proxy(const Node& node, ServerSpec& server);

}  // namespace poolchaos
