#pragma once

#include "harness/servers/engine.hpp"

namespace poolchaos {

/// Logs in as root. Throws if the server is not answering.
std::unique_ptr<Session> connect_to_mysql(const Path& socket);

}  // namespace poolchaos
