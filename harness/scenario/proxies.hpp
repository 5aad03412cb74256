#pragma once

#include "harness/scenario/servers.hpp"

// The engines that stand in front of other servers. Each is a `command` server whose files are written here.
namespace poolchaos {

inline const Names kProxies{"pgbouncer", "haproxy"};

/// Fills in its command and files, and takes its backends' account.
void write_proxy_files(const Node& node, ServerSpec& server, const std::vector<ServerSpec>& servers);

}  // namespace poolchaos
