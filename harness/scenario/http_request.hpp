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
  /// Of an app's request.
  std::string name;
  std::string method = "GET";
  uint16_t port = 0;
  /// The path and the query.
  std::string target;
  std::map<std::string, std::string> headers;
  std::string body;
  HttpExpectation expect;
  /// Whether all of the answer's body is wanted, whatever `expect` says.
  bool needs_body = false;
};

/// What a request's `{name}`s stand for.
using Placeholders = std::map<std::string, std::string>;

/// A URL, or an object with `url`.
Type http_request_type(const Keys& more = {});
HttpRequest read_http_request(const Node& node);
/// Each value is encoded as its place demands: for a URL, a form or JSON.
HttpRequest filled(HttpRequest request, const Placeholders& values);
/// The names that it has in braces, outside a body of JSON or text, where braces may be its own.
Names placeholders_in(const HttpRequest& request);
bool has_placeholder(const HttpRequest& request, const std::string& name);

}  // namespace poolchaos
