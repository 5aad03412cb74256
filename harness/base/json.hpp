#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

namespace poolchaos {

/// Keeps keys in the order written, so pools run and results read in the author's order.
using Json = nlohmann::ordered_json;

/// Serialises on one line, or indented. Bytes that are not UTF-8 become U+FFFD.
inline std::string to_text(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// The member `key`, unless it is absent or null.
template <typename Value>
std::optional<Value> member(const Json& object, const char* key) {
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) return std::nullopt;
  return found->template get<Value>();
}

template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace poolchaos
