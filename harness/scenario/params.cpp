#include "harness/scenario/params.hpp"

#include <fmt/core.h>

#include "harness/scenario/node.hpp"

namespace poolchaos {
namespace {

Json substituted_text(const Node& node, const Json& params) {
  const std::string text = node.text();
  std::string result;
  size_t done = 0;
  for (size_t start = text.find("${"); start != std::string::npos; start = text.find("${", done)) {
    const size_t end = text.find('}', start);
    if (end == std::string::npos) break;
    const std::string name = text.substr(start + 2, end - start - 2);
    const auto value = params.find(name);
    if (start == 0 && end + 1 == text.size()) {
      if (value != params.end()) return *value;
      Names declared;
      for (const auto& each : params.items()) declared.push_back(each.key());
      node.fail(fmt::format("no such parameter \"{}\"; {}", name, suggest(name, declared)));
    }
    if (value == params.end()) {
      result += text.substr(done, start + 2 - done);
      done = start + 2;
    } else {
      result += text.substr(done, start - done) +
                (value->is_string() ? value->get<std::string>() : to_text(*value));
      done = end + 1;
    }
  }
  return result + text.substr(done);
}

Json substituted(const Node& node, const Json& params) {
  if (node.json().is_string()) return substituted_text(node, params);
  if (!node.json().is_structured()) return node.json();
  Json copy(node.json().type());
  if (copy.is_array()) {
    for (const Node& item : node.items()) copy.push_back(substituted(item, params));
  } else {
    for (const auto& [key, value] : node.members()) copy[key] = substituted(value, params);
  }
  return copy;
}

}  // namespace

Json read_params(const std::shared_ptr<const Document>& scenario, const Overrides& overrides) {
  Json params = Json::object();
  const auto declared = Node(scenario).find("params");
  if (!declared) return params;
  for (const auto& [name, fallback] : declared->members()) {
    const auto given = overrides.find(name);
    if (given == overrides.end()) {
      params[name] = fallback.json();
    } else if (fallback.json().is_string()) {
      params[name] = given->second;
    } else {
      params[name] = Json::parse(given->second, nullptr, /*allow_exceptions=*/false);
      if (std::string_view(params[name].type_name()) != fallback.json().type_name()) {
        fallback.fail(
            fmt::format("--set {}={} must give a {}", name, given->second, fallback.json().type_name()));
      }
    }
  }
  return params;
}

std::shared_ptr<Document> substitute(const std::shared_ptr<const Document>& document, const Json& params) {
  auto copy = std::make_shared<Document>(*document);
  // What looks like a parameter there is the user's text, such as a shell command.
  if (document->is_resolved) return copy;
  for (const auto& [key, value] : Node(document).members()) {
    if (key != "params") copy->root[key] = substituted(value, params);
  }
  return copy;
}

}  // namespace poolchaos
