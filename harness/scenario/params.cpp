#include "harness/scenario/params.hpp"

#include <fmt/format.h>

#include "harness/base/passwords.hpp"
#include "harness/scenario/node.hpp"

namespace poolchaos {
namespace {

constexpr size_t kMostFromParams = 16 << 20;

bool is_secret_param(const std::string& name, const Json& value) {
  return value.is_string() ? hints_at_a_secret(name) : value.is_number() && names_a_secret(name);
}

std::string param_text(const Json& value) {
  return value.is_string() ? value.get<std::string>() : to_text(value);
}

/// What becomes of the text in a place.
enum class Use {
  read,
  /// It only describes something, names it, or refers to it by name. Every output has it, even as a folder.
  shown,
  /// It goes to a server, a driver or a program, whatever its keys are.
  passed_on
};

Use use_under(const std::string& key, const Json& value, Use above) {
  if (above != Use::read) return above;
  if (contains({"settings", "connection", "files", "http", "libraries", "on_hang"}, key))
    return Use::passed_on;
  const bool is_shown =
      key == "expect_fail" || (key == "pools" && value.is_array()) ||
      (value.is_string() && contains({"name", "description", "workload", "after", "fault"}, key));
  return is_shown ? Use::shown : Use::read;
}

class Substitution {
 public:
  explicit Substitution(const Json& params) : params_(params) {}

  Json apply(const Node& node, Use use) {
    if (node.json().is_string()) return apply_to_text(node, use);
    if (!node.json().is_structured()) return node.json();
    Json copy(node.json().type());
    if (copy.is_array()) {
      for (const Node& item : node.items()) copy.push_back(apply(item, use));
    } else {
      for (const auto& [key, value] : node.members())
        copy[key] = apply(value, use_under(key, value.json(), use));
    }
    return copy;
  }

 private:
  Json apply_to_text(const Node& node, Use use) {
    const std::string text = node.text();
    std::string result;
    size_t done = 0;
    for (size_t start = text.find("${"); start != std::string::npos; start = text.find("${", done)) {
      const size_t end = text.find('}', start);
      if (end == std::string::npos) break;
      const std::string name = text.substr(start + 2, end - start - 2);
      if (start == 0 && end + 1 == text.size()) return value_of(name, node, use);
      if (params_.contains(name)) {
        result += text.substr(done, start - done) + param_text(value_of(name, node, use));
        done = end + 1;
      } else {
        result += text.substr(done, start + 2 - done);
        done = start + 2;
      }
    }
    return result + text.substr(done);
  }

  Json value_of(const std::string& name, const Node& node, Use use) {
    const auto value = params_.find(name);
    if (value == params_.end()) {
      node.fail(fmt::format("no such parameter \"{}\"; {}", name, suggest(name, keys_of(params_))));
    }
    if (use == Use::shown && is_secret_param(name, *value)) return kHidden;
    added_ += param_text(*value).size();
    if (added_ > kMostFromParams) {
      node.fail(
          fmt::format("with \"${{{}}}\" here, parameters add more than the limit of {} MiB to this file",
                      name, kMostFromParams >> 20));
    }
    return *value;
  }

  const Json& params_;
  size_t added_ = 0;
};

void declare_literally(const Json& value, Json& params) {
  if (value.is_structured()) {
    for (const Json& part : value) declare_literally(part, params);
  } else if (value.is_string()) {
    const auto& text = value.get_ref<const std::string&>();
    if (text.starts_with("${") && text.find('}') == text.size() - 1)
      params[text.substr(2, text.size() - 3)] = text;
  }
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
        fallback.fail(fmt::format("--set {}={} must give a {}", name,
                                  hints_at_a_secret(name) ? kHidden : given->second,
                                  fallback.json().type_name()));
      }
    }
  }
  return params;
}

std::shared_ptr<Document> substitute(const std::shared_ptr<const Document>& document, const Json& params) {
  auto copy = std::make_shared<Document>(*document);
  // What looks like a parameter there is the user's text, such as a shell command.
  if (document->is_resolved) return copy;
  copy->secrets = secret_values(params);
  Substitution substitution(params);
  for (const auto& [key, value] : Node(document).members()) {
    if (key != "params") copy->root[key] = substitution.apply(value, use_under(key, value.json(), Use::read));
  }
  return copy;
}

Names secret_values(const Json& params) {
  Names values;
  for (const auto& [name, value] : params.items()) {
    if (is_secret_param(name, value)) values.push_back(param_text(value));
  }
  return values;
}

Json runnable_by_itself(Json resolved) {
  Json params;
  declare_literally(resolved, params);
  if (!params.is_null()) resolved["params"] = params;
  return resolved;
}

}  // namespace poolchaos
