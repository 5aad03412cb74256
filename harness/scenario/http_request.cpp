#include "harness/scenario/http_request.hpp"

#include <event2/http.h>

#include "harness/scenario/types.hpp"

namespace poolchaos {
namespace {

std::string text_or(const char* text, const char* otherwise) {
  return text != nullptr && *text != '\0' ? text : otherwise;
}

HttpRequest read_url(const Node& url) {
  const std::unique_ptr<evhttp_uri, void (*)(evhttp_uri*)> parts(evhttp_uri_parse(url.text().c_str()),
                                                                 evhttp_uri_free);
  if (!parts || text_or(evhttp_uri_get_scheme(parts.get()), "") != "http" ||
      !contains({"localhost", "127.0.0.1"}, text_or(evhttp_uri_get_host(parts.get()), ""))) {
    url.fail(R"(expected the program's own URL, such as "http://localhost:8080/orders?id=1")");
  }
  const int port = evhttp_uri_get_port(parts.get());
  const std::string query = text_or(evhttp_uri_get_query(parts.get()), "");
  return {.port = static_cast<uint16_t>(port < 0 ? 80 : port),
          .target = text_or(evhttp_uri_get_path(parts.get()), "/") + (query.empty() ? "" : "?") + query};
}

HttpExpectation read_expectation(const Node& node) {
  HttpExpectation expect;
  if (const auto status = node.find("status")) {
    for (const Json& each : status->json()) expect.statuses.push_back(each);
  }
  if (const auto headers = node.find("headers")) {
    for (const auto& [name, value] : headers->members())
      expect.headers[lower_case(value.key_as_name(name))] = value.name();
  }
  if (const auto texts = node.find("contains")) expect.texts = texts->texts();
  return expect;
}

}  // namespace

Type http_request_type() {
  using namespace types;
  const Type status = integer(100, 599);
  const Type expectation = object({{"status", either(Json::value_t::array, list_of(status), status)},
                                   {"headers", map_of(kName)},
                                   {"contains", kTexts, "Text that the body has."}});
  return either(Json::value_t::string, kText,
                object({{"url", kText, "", kRequired},
                        {"method", choice({"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"}, "method")},
                        {"headers", map_of(kName)},
                        {"body", left_to_reader(Json::object()), "Text, or JSON."},
                        {"expect", expectation, "An answer that does not meet this is a failed call."}}));
}

HttpRequest read_http_request(const Node& node) {
  if (node.json().is_string()) return read_url(node);
  HttpRequest request = read_url(node.at("url"));
  request.method = node.json().value("method", node.find("body") ? "POST" : "GET");
  if (const auto headers = node.find("headers")) {
    for (const auto& [name, value] : headers->members())
      request.headers[value.key_as_name(name)] = value.name();
  }
  if (const auto body = node.find("body")) {
    request.body = body->json().is_string() ? body->text() : to_text(body->json());
    if (!body->json().is_string()) request.headers.try_emplace("Content-Type", "application/json");
  }
  if (const auto expect = node.find("expect")) request.expect = read_expectation(*expect);
  return request;
}

}  // namespace poolchaos
