#include "harness/scenario/http_request.hpp"

#include <event2/http.h>

#include "harness/base/pattern.hpp"
#include "harness/scenario/types.hpp"

namespace poolchaos {
namespace {

std::string text_or(const char* text, const char* otherwise) {
  return text != nullptr && *text != '\0' ? text : otherwise;
}

constexpr const char* kFormType = "application/x-www-form-urlencoded";

std::string content_type_of(const HttpRequest& request) {
  for (const auto& [name, value] : request.headers) {
    if (lower_case(name) == "content-type") return lower_case(value);
  }
  return "";
}

std::string encoded_form(const Node& form) {
  Names fields;
  for (const auto& [name, value] : form.members())
    fields.push_back(url_encoded(name) + "=" + url_encoded(types::scalar_text(value)));
  return join(fields, "&");
}

HttpRequest read_url(const Node& url) {
  // A URL may hold no braces.
  const std::string text = replaced(replaced(url.text(), "{", "%7B"), "}", "%7D");
  const std::unique_ptr<evhttp_uri, void (*)(evhttp_uri*)> parts(evhttp_uri_parse(text.c_str()),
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

Type http_request_type(const Keys& more) {
  using namespace types;
  const Type status = integer(100, 599);
  const Type expectation = object({{"status", either(Json::value_t::array, list_of(status), status)},
                                   {"headers", map_of(kName)},
                                   {"contains", kTexts, "Text that the body has."}});
  Keys keys{{"url", kText, "", kRequired},
            {"method", choice({"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"}, "method")},
            {"headers", map_of(kHeaderValue)},
            {"body", left_to_reader(Json::object()), "Text, or JSON."},
            {"form", map_of(kScalar), "In place of a body: fields, as a browser sends them."},
            {"expect", expectation, "An answer that does not meet this is a failed call."}};
  keys.insert(keys.end(), more.begin(), more.end());
  return either(Json::value_t::string, kText, object(keys));
}

HttpRequest read_http_request(const Node& node) {
  if (node.json().is_string()) return read_url(node);
  HttpRequest request = read_url(node.at("url"));
  request.method = node.json().value("method", node.find("body") || node.find("form") ? "POST" : "GET");
  if (const auto headers = node.find("headers")) {
    for (const auto& [name, value] : headers->members())
      request.headers[value.key_as_name(name)] = value.text();
  }
  if (const auto body = node.find("body")) {
    request.body = body->json().is_string() ? body->text() : to_text(body->json());
    if (!body->json().is_string() && content_type_of(request).empty())
      request.headers["Content-Type"] = "application/json";
  }
  if (const auto form = node.find("form")) {
    if (node.find("body")) form->fail(R"(a request has "body" or "form", not both)");
    request.body = encoded_form(*form);
    if (content_type_of(request).empty()) request.headers["Content-Type"] = kFormType;
  }
  if (const auto expect = node.find("expect")) request.expect = read_expectation(*expect);
  return request;
}

HttpRequest filled(HttpRequest request, const Placeholders& values) {
  const std::string type = content_type_of(request);
  for (const auto& [name, value] : values) {
    const std::string place = "{" + name + "}";
    const std::string quoted = to_text(value);
    request.target = replaced(request.target, url_encoded(place), url_encoded(value));
    if (type.starts_with(kFormType)) {
      request.body =
          replaced(replaced(request.body, place, url_encoded(place)), url_encoded(place), url_encoded(value));
    } else {
      const bool is_json = type.find("json") != std::string::npos;
      request.body = replaced(request.body, place, is_json ? quoted.substr(1, quoted.size() - 2) : value);
    }
    for (auto* headers : {&request.headers, &request.expect.headers}) {
      for (auto& [header, text] : *headers) text = replaced(text, place, value);
    }
    for (std::string& text : request.expect.texts) text = replaced(text, place, value);
  }
  return request;
}

Names placeholders_in(const HttpRequest& request) {
  static const Pattern kPlace(R"((\$?)\{([A-Za-z_][\w-]*)\})");
  std::string text = url_decoded(request.target);
  if (content_type_of(request).starts_with(kFormType)) text += " " + url_decoded(request.body);
  for (const auto& [header, value] : request.headers) text += " " + value;
  Names names;
  for (const Match& place : kPlace.find_all(text)) {
    if (place[1].empty()) names.push_back(place[2]);
  }
  return names;
}

bool has_placeholder(const HttpRequest& request, const std::string& name) {
  return contains(placeholders_in(request), name) || request.body.find("{" + name + "}") != std::string::npos;
}

}  // namespace poolchaos
