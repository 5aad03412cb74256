#pragma once

#include "harness/servers/engine.hpp"

namespace poolchaos {

/// Logs in as the superuser, through the socket in `folder`. Throws if the server is not answering.
std::unique_ptr<Session> connect_to_postgresql(const Path& folder, int port);

}  // namespace poolchaos
