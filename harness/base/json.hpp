#pragma once

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>
#include <string>

namespace poolchaos {

/// Keeps keys in the order written, so pools run and results read in the author's order.
using Json = nlohmann::ordered_json;

/// Serialises on one line, or indented. Bytes that are not UTF-8 become U+FFFD.
inline std::string to_text(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// As `get`, but it throws std::range_error for a floating-point number that is too large for an integer.
template <typename Value>
Value value_as(const Json& value) {
  if constexpr (std::is_integral_v<Value>) {
    const double beyond = std::ldexp(1.0, std::numeric_limits<Value>::digits);
    if (value.is_number_float() && std::abs(value.get<double>()) >= beyond)
      throw std::range_error(to_text(value) + " is out of range");
  }
  return value.get<Value>();
}

/// The member `key`, unless it is absent or null.
template <typename Value>
std::optional<Value> member(const Json& object, const char* key) {
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) return std::nullopt;
  return value_as<Value>(*found);
}

template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace poolchaos
