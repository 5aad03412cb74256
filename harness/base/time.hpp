#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace poolchaos {

using namespace std::chrono_literals;

/// A length of time, and also a time in a run, counted from time zero.
using Duration = std::chrono::microseconds;
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;

Instant now();

/// Reads "250ms", "1.5s" or "1m30s". Throws Error with the cause.
Duration parse_duration(std::string_view text);

/// For people: "3 ms", "13.4 s", "15 min 38 s".
std::string describe(Duration duration);

/// For a file, to the millisecond: "250ms", "90s", "5m".
std::string written(Duration duration);

/// The longest that a person would choose and that is no longer: 250 ms, 3 s, 40 s, 5 min.
Duration rounded_down(Duration duration);

double to_seconds(Duration duration);
Duration from_seconds(double seconds);
long long to_milliseconds(Duration duration);

}  // namespace poolchaos
