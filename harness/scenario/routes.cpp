#include "harness/scenario/routes.hpp"

#include <fnmatch.h>

#include "harness/base/pattern.hpp"
#include "harness/scenario/types.hpp"

namespace poolchaos {

Type routes_type() {
  using namespace types;
  return map_of(object({{"status", integer(200, 599), "", 200},
                        {"headers", map_of(kHeaderValue)},
                        {"body", left_to_reader(Json::object()), "Text, or JSON."}}));
}

std::vector<Route> read_routes(const Node& routes) {
  static const Pattern kRoute(R"((GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS|\*) /[^\s?]*)");
  std::vector<Route> found;
  for (const auto& [pattern, answer] : routes.members()) {
    if (!kRoute.matches(pattern))
      answer.fail(R"(expected a method and a path with no query, such as "POST /charges")");
    Route& route = found.emplace_back(
        Route{pattern, answer.json().value("status", 200), types::texts_by_name(answer.find("headers"))});
    const Json body = answer.json().value("body", Json(""));
    route.body = body.is_string() ? body.get<std::string>() : to_text(body);
    if (std::ranges::none_of(route.headers,
                             [](const auto& each) { return lower_case(each.first) == "content-type"; }))
      route.headers["Content-Type"] = body.is_string() ? "text/plain; charset=utf-8" : "application/json";
  }
  return found;
}

const Route* find_route(const std::vector<Route>& routes, const std::string& request) {
  auto found = std::ranges::find(routes, request, &Route::pattern);
  if (found == routes.end())
    found = std::ranges::find_if(
        routes, [&](const Route& each) { return ::fnmatch(each.pattern.c_str(), request.c_str(), 0) == 0; });
  return found == routes.end() ? nullptr : &*found;
}

}  // namespace poolchaos
