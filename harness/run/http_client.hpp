#pragma once

#include "harness/lab/net_namespace.hpp"
#include "harness/os/event_loop.hpp"
#include "harness/scenario/http_request.hpp"

namespace poolchaos {

/// Gets null for a status below 400, and else the error as the history has it.
using OnHttpEnd = std::function<void(const Json& error)>;

/// Sends a request on a connection of its own, to the loopback address of `network`, and waits for as long as
/// the handle is kept. `on_end` runs in the loop, never during this call.
[[nodiscard]] EventLoop::Handle send_http(EventLoop& loop, const NetNamespace& network,
                                          const HttpRequest& request, OnHttpEnd on_end);

}  // namespace poolchaos
