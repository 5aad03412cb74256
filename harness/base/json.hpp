#pragma once

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

namespace poolchaos {

/// Keeps keys in the order written, so pools run and results read in the author's order.
using Json = nlohmann::ordered_json;

/// Serialises on one line, or indented. Bytes that are not UTF-8 become U+FFFD.
inline std::string to_text(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// As `get`, but it throws std::range_error for a number that an integer type cannot hold.
template <typename Value>
Value value_as(const Json& value) {
  if constexpr (std::is_integral_v<Value> && !std::is_same_v<Value, bool>) {
    const double beyond = std::ldexp(1.0, std::numeric_limits<Value>::digits);
    const bool fits = value.is_number_unsigned()  ? std::in_range<Value>(value.get<uint64_t>())
                      : value.is_number_integer() ? std::in_range<Value>(value.get<int64_t>())
                      : value.is_number_float()   ? value.get<double>() < beyond &&
                                                      value.get<double>() >= std::numeric_limits<Value>::min()
                                                : true;
    if (!fits) throw std::range_error(to_text(value) + " is out of range");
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

inline std::vector<std::string> keys_of(const Json& object) {
  std::vector<std::string> keys;
  for (const auto& each : object.items()) keys.push_back(each.key());
  return keys;
}

template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace poolchaos
