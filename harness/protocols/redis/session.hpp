#pragma once

#include "harness/lab/servers/dialect.hpp"

namespace poolchaos {

/// Takes commands as redis-cli does. An array gives a row for each item, and anything else one row. It
/// connects for each command, so the server's `timeout` does not bind it. The `first` commands precede each.
std::unique_ptr<Session> redis_session(const Path& socket, const Names& first = {});

/// The harness's and the replicas' user, and its password, on a server whose default user may have a
/// password.
inline constexpr const char* kRedisAdministrator = "poolchaos-lab";

}  // namespace poolchaos
