#pragma once

#include <map>

#include "harness/scenario/node.hpp"

namespace poolchaos {

/// What the user says a right answer has. Whatever is empty is not looked at.
struct HttpExpectation {
  /// Any of them will do.
  std::vector<int> statuses;
  /// By name in lower case.
  std::map<std::string, std::string> headers;
  /// The body has each of them.
  Names texts;
};

/// A request to the program under test, on the client's loopback address.
struct HttpRequest {
  std::string method = "GET";
  uint16_t port = 0;
  /// The path and the query.
  std::string target;
  std::map<std::string, std::string> headers;
  std::string body;
  HttpExpectation expect;
};

/// A URL, or an object with `url`.
Type http_request_type();
HttpRequest read_http_request(const Node& node);

}  // namespace poolchaos
