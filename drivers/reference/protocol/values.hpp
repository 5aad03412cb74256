// Checked reads of JSON values. Each throws std::invalid_argument with the `name` that it is given.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string_view>

#include "drivers/reference/core/types.hpp"

namespace poolchaos::reference {

using Json = nlohmann::json;

// Ten years: far from overflowing the clock.
inline constexpr std::int64_t longest_ms = 10LL * 365 * 24 * 60 * 60 * 1000;

[[noreturn]] inline void refuse_value(const Json& value, std::string_view name, std::string_view wanted) {
  throw std::invalid_argument(fmt::format("{} must be {}, not {}", name, wanted, value.dump()));
}

inline std::int64_t integer_within(const Json& value, std::string_view name, std::int64_t least,
                                   std::int64_t most) {
  if (value.is_number_integer()) {
    if (const auto number = value.get<std::int64_t>(); number >= least && number <= most) return number;
  }
  refuse_value(value, name, fmt::format("a whole number from {} to {}", least, most));
}

inline Duration read_duration(const Json& value, std::string_view name, std::int64_t most = longest_ms) {
  return Duration(integer_within(value, fmt::format("{} (ms)", name), 1, most));
}

inline bool read_flag(const Json& value, std::string_view name) {
  if (!value.is_boolean()) refuse_value(value, name, "true or false");
  return value.get<bool>();
}

}  // namespace poolchaos::reference
