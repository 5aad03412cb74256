#pragma once

#include <event2/http.h>

#include <string>

// What the lab's HTTP clients and servers share.

namespace poolchaos {

/// libevent would end a wait after 50 s by default. The scenario's duration is the limit.
inline constexpr int kSecondsBeyondAnyRun = 400 * 24 * 3600;

evhttp_cmd_type method_named(const std::string& name);
/// Empty for an unusual one.
std::string method_of(const evhttp_request* request);
std::string path_of(const evhttp_request* request);

}  // namespace poolchaos
