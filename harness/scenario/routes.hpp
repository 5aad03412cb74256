#pragma once

#include "harness/scenario/node.hpp"

namespace poolchaos {

/// What an `http` server answers to one kind of request.
struct Route {
  /// "METHOD /path", in which a star stands for any text.
  std::string pattern;
  int status = 0;
  std::map<std::string, std::string> headers;
  std::string body;
};

Type routes_type();
std::vector<Route> read_routes(const Node& routes);
/// The one that is spelt as "METHOD /path" is, or else the first that fits it; or null.
const Route* find_route(const std::vector<Route>& routes, const std::string& request);

}  // namespace poolchaos
