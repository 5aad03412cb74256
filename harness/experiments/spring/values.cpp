#include <charconv>

#include "harness/base/error.hpp"
#include "harness/experiments/spring/configuration.hpp"
#include "harness/experiments/spring/property_files.hpp"

namespace poolchaos {
namespace {

[[noreturn]] void refuse_value(const Property& property, const std::string& text, const char* expected) {
  throw Error("{}: {}: expected {}, but found \"{}\"", property.where, property.key, expected, text);
}

/// YAML lets underscores group the digits.
std::optional<long long> whole_number(const std::string& text) {
  const std::string digits = replaced(trimmed(text), "_", "");
  long long number = 0;
  const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return parsed.ec == std::errc() && parsed.ptr == digits.data() + digits.size() ? std::optional(number)
                                                                                 : std::nullopt;
}

}  // namespace

Duration spring_duration(const Property& property, const std::string& text, Duration unit) {
  constexpr long long kLargest = 1'000'000'000'000;
  if (const auto number = whole_number(text); number && number < kLargest && number > -kLargest)
    return *number * unit;
  std::string simple = relaxed(trimmed(text));
  if (simple.starts_with('p')) simple = replaced(simple.substr(1), "t", "");
  try {
    return parse_duration(simple) * (text.find('-') != std::string::npos ? -1 : 1);
  } catch (const Error&) {
    refuse_value(property, text, "a duration such as 30s");
  }
}

Json typed_value(const Property& property, const std::string& text, const std::string& type) {
  if (type == "duration") return fmt::format("PT{:.3f}S", to_seconds(spring_duration(property, text, 1ms)));
  if (type == "number") {
    if (!whole_number(text)) refuse_value(property, text, "a whole number with no unit");
    return *whole_number(text);
  }
  if (type != "flag") return text;
  const std::string word = relaxed(trimmed(text));
  if (!contains({"true", "on", "yes", "1", "false", "off", "no", "0"}, word))
    refuse_value(property, text, "true or false");
  return contains({"true", "on", "yes", "1"}, word);
}

}  // namespace poolchaos
