#include "harness/scenario/quantity.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <charconv>
#include <cmath>

namespace poolchaos {
namespace {

using Units = std::vector<std::pair<const char*, double>>;

/// A number with no unit is refused, since readers would not agree on what it means.
double read_quantity(const Node& node, const Units& units, double least, double most,
                     std::string_view expected) {
  const std::string text = node.json().is_string() ? node.text() : "";
  double number = 0;
  const auto parsed =
      std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  for (const auto& [unit, factor] : units) {
    if (parsed.ec != std::errc() || ::strcasecmp(parsed.ptr + (*parsed.ptr == ' ' ? 1 : 0), unit) != 0)
      continue;
    if (number * factor >= least && number * factor <= most) return number * factor;
  }
  node.fail(fmt::format("expected {}, not {}", expected, to_text(node.json())));
}

}  // namespace

long long read_milliseconds(const Node& value) {
  const Duration duration = value.positive_duration();
  if (duration % 1ms != 0s) value.fail("must be a whole number of milliseconds");
  return to_milliseconds(duration);
}

long long read_size(const Node& node) {
  static const Units kUnits{{"B", 1},         {"kB", 1e3},      {"MB", 1e6},     {"GB", 1e9},
                            {"KiB", 1 << 10}, {"MiB", 1 << 20}, {"GiB", 1 << 30}};
  return std::llround(
      read_quantity(node, kUnits, 1, 1e12, R"(a size with its unit, such as "64KiB" or "1MB")"));
}

long long read_rate(const Node& node) {
  static const Units kUnits{{"bit", 0.125},   {"kbit", 125},   {"Mbit", 125e3},   {"Gbit", 125e6},
                            {"bit/s", 0.125}, {"kbit/s", 125}, {"Mbit/s", 125e3}, {"Gbit/s", 125e6},
                            {"B/s", 1},       {"kB/s", 1e3},   {"MB/s", 1e6}};
  return std::llround(
      read_quantity(node, kUnits, 1, 1.25e9, R"(a rate up to 10Gbit, such as "2Mbit" or "250kB/s")"));
}

double read_share(const Node& node) {
  return read_quantity(node, {{"%", 1}}, 0, 100, R"(a percentage from "0%" to "100%")") / 100;
}

LinkQuality read_link_quality(const Node& node) {
  LinkQuality quality;
  quality.delay = node.duration_at("delay").value_or(0s);
  quality.jitter = node.duration_at("jitter").value_or(0s);
  if (const auto loss = node.find("loss")) quality.loss = read_share(*loss);
  if (const auto rate = node.find("rate")) quality.rate = read_rate(*rate);
  if (!node.find("delay") && !node.find("jitter") && !node.find("loss") && !node.find("rate")) {
    node.fail(R"(say what the link does, with "delay", "jitter", "loss" or "rate")");
  }
  if (quality.jitter > 2s) node.at("jitter").fail("is above 2s, which is the most that netem takes");
  return quality;
}

}  // namespace poolchaos
