#include "harness/project/compose/draft_requests.hpp"
#include "harness/project/compose/yaml_file.hpp"

namespace poolchaos {
namespace {

class OpenApiReader {
 public:
  explicit OpenApiReader(Json root) : root_(std::move(root)) {}

  /// None if it needs a value that the file does not give.
  std::optional<Json> request_for(const std::string& origin, std::string path, const std::string& method,
                                  const Json& item) const {
    const Json& operation = item.at(method);
    Json parameters = item.value("parameters", Json::array());
    for (const Json& each : operation.value("parameters", Json::array())) parameters.push_back(each);
    Json request{{"url", ""}};
    if (method != "get") request["method"] = "POST";
    Names query;
    for (const Json& given : parameters) {
      const Json parameter = resolved(given);
      const std::string name = parameter.value("name", "");
      const std::string place = parameter.value("in", "");
      if (place == "body") request["body"] = body_from(parameter);
      if (place == "body" || (place != "path" && parameter.value("required", "") != "true")) continue;
      Json example = example_in(parameter);
      if (example.is_null()) example = example_in(resolved(parameter.value("schema", Json::object())));
      if (!example.is_string() || place == "cookie" || place == "formData") return std::nullopt;
      if (place == "path") path = replaced(path, fmt::format("{{{}}}", name), url_encoded(example));
      if (place == "query") query.push_back(url_encoded(name) + "=" + url_encoded(example));
      if (place == "header") request["headers"][name] = example;
    }
    if (path.find('{') != std::string::npos) return std::nullopt;
    request["url"] = origin + path + (query.empty() ? "" : "?") + join(query, "&");
    const Json content =
        resolved(operation.value("requestBody", Json::object())).value("content", Json::object());
    if (content.contains("application/json")) {
      request["body"] = body_from(content.at("application/json"));
    } else if (content.contains("application/x-www-form-urlencoded")) {
      request["form"] = body_from(content.at("application/x-www-form-urlencoded"));
      if (!request.at("form").is_object() || std::ranges::any_of(request.at("form"), [](const Json& each) {
            return each.is_structured() || each.is_null();
          }))
        return std::nullopt;
    } else if (!content.empty()) {
      return std::nullopt;
    }
    return request;
  }

  Json resolved(Json value) const {
    for (int hops = 0; hops < kDeepest && value.is_object() && value.contains("$ref"); ++hops) {
      const std::string target = value.at("$ref");
      const Json::json_pointer pointer(target.starts_with("#/") ? url_decoded(target.substr(1)) : "/none");
      value = root_.contains(pointer) ? root_.at(pointer) : Json::object();
    }
    return value.is_object() ? value : Json::object();
  }

 private:
  static constexpr int kDeepest = 8;

  Json example_in(const Json& holder) const {
    for (const char* key : {"example", "default", "const"}) {
      if (holder.contains(key)) return holder.at(key);
    }
    const Json several = holder.value("examples", holder.value("enum", Json()));
    if (several.empty()) return {};
    return several.is_object() ? resolved(several.front()).value("value", Json()) : several.front();
  }

  /// Its parts' properties are its own, and of alternatives the first is taken.
  Json flattened(const Json& given, int depth) const {
    Json schema = resolved(given);
    Json parts = schema.value("allOf", Json::array());
    for (const char* key : {"oneOf", "anyOf"}) {
      if (!schema.value(key, Json()).empty()) parts.push_back(schema.at(key).front());
    }
    for (const Json& each : depth < kDeepest ? parts : Json::array()) {
      Json part = flattened(each, depth + 1);
      for (const Json& name : schema.value("required", Json::array())) part["required"].push_back(name);
      schema.merge_patch(part);
    }
    return schema;
  }

  /// A value of that schema, like `example` if there is one. Its first free text becomes the tag.
  Json sample_of(const Json& given, Json example, bool& has_tag, int depth) const {
    const Json schema = flattened(given, depth);
    if (example.is_null()) example = example_in(schema);
    const Json types = schema.value("type", Json(schema.contains("properties") ? "object" : ""));
    const std::string type = types.is_array() ? types.front() : types;
    if (depth == kDeepest) return example;
    if (type == "array")
      return Json::array(
          {sample_of(schema.value("items", Json::object()),
                     example.is_array() && !example.empty() ? example.front() : Json(), has_tag, depth + 1)});
    if (type == "object")
      return object_of(schema, example.is_object() ? example : Json::object(), has_tag, depth);
    if (contains({"integer", "number", "boolean"}, type)) {
      const Json value = Json::parse(
          example.is_string() ? example.get<std::string>() : schema.value("minimum", ""), nullptr, false);
      return !value.is_discarded() ? value : type == "boolean" ? Json(false) : Json(1);
    }
    const bool is_free = type == "string" &&
                         std::ranges::none_of(Names{"format", "enum", "const", "pattern"},
                                              [&](const std::string& key) { return schema.contains(key); });
    if (is_free && !std::exchange(has_tag, true)) return "{tag}";
    static const Json kByFormat{{"email", "someone@example.com"},
                                {"date", "2030-01-01"},
                                {"date-time", "2030-01-01T00:00:00Z"},
                                {"uri", "https://example.com/"},
                                {"uuid", "00000000-0000-4000-8000-000000000000"}};
    return example.is_null() ? kByFormat.value(schema.value("format", ""), Json("text")) : example;
  }

  Json object_of(const Json& schema, Json object, bool& has_tag, int depth) const {
    const Names required = schema.value("required", Names());
    const bool takes_all = required.empty() && object.empty();
    const Json properties = schema.value("properties", Json::object());
    for (const auto& [name, property] : properties.items()) {
      if (resolved(property).value("readOnly", "") != "true" &&
          (takes_all || contains(required, name) || object.contains(name)))
        object[name] = sample_of(property, object.value(name, Json()), has_tag, depth + 1);
    }
    return object;
  }

  Json body_from(const Json& media) const {
    bool has_tag = false;
    return sample_of(media.value("schema", Json::object()), example_in(media), has_tag, 0);
  }

  Json root_;
};

void draft_operations(const Json& root, std::optional<int> port, Draft& draft) {
  static const Pattern kServer(R"(^(?:\w+://([^/:]*)(?::(\d+))?)?(/[^{]*?)?/?$)");
  static const Pattern kAboutAccounts(
      "(?i)log_?-?(in|out)|sign_?-?(in|up|out)|register|token|password|auth|session");
  const OpenApiReader reader(root);
  const Match server =
      kServer.find(root.value(Json::json_pointer("/servers/0/url"), root.value("basePath", "")));
  const bool has_own_port = server && server[1] == "localhost" && server.has(2);
  const std::string origin = fmt::format("http://localhost:{}{}",
                                         port           ? std::to_string(*port)
                                         : has_own_port ? server[2]
                                                        : "8080",
                                         server && server[3] != "/" ? server[3] : "");
  size_t left_out = 0;
  bool needs_login = false;
  // Writes are fewer, and tell more.
  for (const std::string method : {"post", "get"}) {
    for (const auto& [path, given] : root.at("paths").items()) {
      const Json item = reader.resolved(given);
      if (!item.contains(method)) continue;
      const Json& operation = item.at(method);
      const auto request =
          kAboutAccounts.is_in(path) ? std::nullopt : reader.request_for(origin, path, method, item);
      const bool is_fit =
          request && (method == "get" || (to_text(*request).find("{tag}") != std::string::npos &&
                                          draft.file.at("requests").size() < kMostDraftedRequests / 3));
      if (!is_fit || !add_drafted_request(operation.value("operationId", fmt::format("{} {}", method, path)),
                                          *request, draft)) {
        ++left_out;
        continue;
      }
      needs_login = needs_login || !operation.value("security", root.value("security", Json())).empty();
      if (method == "post")
        draft.leave(
            R"(give each request that has {tag} its "written": a query that lists the tags which it has stored)");
    }
  }
  if (needs_login) draft.leave(R"(some requests need credentials: add a "login", or give them "headers")");
  if (left_out > 0)
    draft.leave(
        fmt::format("{} of the GET and POST operations {} left out: they lack an example for a parameter, "
                    "manage accounts, store no text, or are beyond the first {}",
                    left_out, left_out == 1 ? "is" : "are", kMostDraftedRequests));
}

}  // namespace

void draft_requests_from_openapi(const Path& file, std::optional<int> port, Draft& draft) {
  const Node root(load_yaml(file));
  if (!root.json().is_object() || !root.find("paths"))
    root.fail(R"(this is no OpenAPI description: it has no "paths")");
  try {
    draft_operations(root.json(), port, draft);
  } catch (const Json::exception& problem) {
    throw Error("{}: it has a value that OpenAPI does not take ({})", file.string(), problem.what());
  }
}

}  // namespace poolchaos
