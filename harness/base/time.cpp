#include "harness/base/time.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "harness/base/error.hpp"

namespace poolchaos {
namespace {

struct TimeUnit {
  std::string_view suffix;
  Duration length;
};

constexpr std::array<TimeUnit, 6> kTimeUnits{
    {{"d", 24h}, {"h", 1h}, {"m", 1min}, {"s", 1s}, {"ms", 1ms}, {"us", 1us}}};
constexpr Duration kLongestDuration = 365 * 24h;

std::string_view take_while(std::string_view& text, bool numeric) {
  constexpr std::string_view kNumeric = "0123456789.";
  const auto taken =
      text.substr(0, numeric ? text.find_first_not_of(kNumeric) : text.find_first_of(kNumeric));
  text.remove_prefix(taken.size());
  return taken;
}

std::string trimmed_decimal(double value, int decimals) {
  return fmt::format("{:g}", std::round(value * std::pow(10, decimals)) / std::pow(10, decimals));
}

}  // namespace

Instant now() {
  return std::chrono::time_point_cast<Duration>(std::chrono::steady_clock::now());
}

Duration parse_duration(std::string_view text) {
  if (text.starts_with('-')) throw Error("\"{}\" is negative", text);
  double microseconds = 0;
  const auto* allowed = kTimeUnits.begin();
  std::string_view rest = text;
  do {
    const std::string_view digits = take_while(rest, true);
    const std::string_view suffix = take_while(rest, false);
    double number = 0;
    const auto parsed = std::from_chars(digits.begin(), digits.end(), number);
    const bool is_number = parsed.ec == std::errc() && parsed.ptr == digits.end();
    if (is_number && digits == text) throw Error(R"("{0}" has no unit; write "{0}ms" or "{0}s")", text);
    const auto* unit =
        std::find_if(allowed, kTimeUnits.end(), [&](const TimeUnit& each) { return each.suffix == suffix; });
    if (!is_number || unit == kTimeUnits.end()) {
      throw Error(R"("{}" is not a duration; write it like "250ms", "2s", "1m30s" or "2h")", text);
    }
    microseconds += number * static_cast<double>(unit->length.count());
    allowed = unit + 1;
  } while (!rest.empty());
  if (microseconds > static_cast<double>(kLongestDuration.count()))
    throw Error("\"{}\" is over a year", text);
  return Duration(std::llround(microseconds));
}

std::string describe(Duration duration) {
  if (duration < 0s) return "-" + describe(-duration);
  if (duration == 0s) return "0 s";
  const double seconds = to_seconds(duration);
  if (duration < 1s) return trimmed_decimal(seconds * 1000, duration < 10ms ? 1 : 0) + " ms";
  if (duration < 2min) return trimmed_decimal(seconds, duration < 10s ? 3 : 1) + " s";
  const long long whole = std::llround(seconds);
  std::string text = whole >= 3600 ? fmt::format("{} h", whole / 3600) : "";
  if (whole / 60 % 60 != 0) text += fmt::format("{}{} min", text.empty() ? "" : " ", whole / 60 % 60);
  if (whole % 60 != 0) text += fmt::format(" {} s", whole % 60);
  return text;
}

std::string written(Duration duration) {
  const long long milliseconds = to_milliseconds(duration);
  if (milliseconds % 1000 != 0) return fmt::format("{}ms", milliseconds);
  return milliseconds % 60'000 != 0 || milliseconds == 0 ? fmt::format("{}s", milliseconds / 1000)
                                                         : fmt::format("{}m", milliseconds / 60'000);
}

Duration rounded_down(Duration duration) {
  for (const auto& [from, step] : std::initializer_list<std::pair<Duration, Duration>>{
           {20min, 5min}, {2min, 1min}, {10s, 5s}, {1s, 1s}, {100ms, 50ms}}) {
    if (duration >= from) return duration / step * step;
  }
  return std::max<Duration>(duration / 1ms * 1ms, 1ms);
}

double to_seconds(Duration duration) {
  return static_cast<double>(duration.count()) / 1e6;
}

Duration from_seconds(double seconds) {
  return Duration(std::llround(seconds * 1e6));
}

long long to_milliseconds(Duration duration) {
  return std::chrono::round<std::chrono::milliseconds>(duration).count();
}

}  // namespace poolchaos
