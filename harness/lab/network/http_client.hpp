#pragma once

#include "harness/os/event_loop.hpp"
#include "harness/scenario/http_request.hpp"

namespace poolchaos {

struct HttpAnswer {
  /// 0 if the request was refused, or closed without a whole answer.
  int status = 0;
  std::string body;
  /// By name in lower case.
  std::multimap<std::string, std::string> headers;
};

/// Sends a request on a connection of its own, to the loopback address of the calling thread's network, and
/// waits for as long as the handle is kept. `on_end` runs in the loop, never during this call. It gets at
/// most `body_kept` bytes of the body.
[[nodiscard]] EventLoop::Handle send_http(EventLoop& loop, const HttpRequest& request, size_t body_kept,
                                          std::function<void(const HttpAnswer&)> on_end);

}  // namespace poolchaos
