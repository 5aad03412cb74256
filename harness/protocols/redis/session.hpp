#pragma once

#include "harness/lab/servers/dialect.hpp"

namespace poolchaos {

/// Takes commands as redis-cli does. An array gives a row for each item, and anything else one row. It
/// connects for each command, so the server's `timeout` does not bind it.
std::unique_ptr<Session> redis_session(const Path& socket);

}  // namespace poolchaos
