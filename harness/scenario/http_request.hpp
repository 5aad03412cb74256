#pragma once

#include <map>

#include "harness/scenario/node.hpp"

namespace poolchaos {

/// A request to the program under test, on the client's loopback address.
struct HttpRequest {
  std::string method = "GET";
  uint16_t port = 0;
  /// The path and the query.
  std::string target;
  std::map<std::string, std::string> headers;
  std::string body;
};

/// A URL, or an object with `url`.
Type http_request_type();
HttpRequest read_http_request(const Node& node);

}  // namespace poolchaos
