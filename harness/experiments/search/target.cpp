#include "harness/experiments/search/target.hpp"

#include "harness/base/pattern.hpp"

namespace poolchaos {
namespace {

/// A run that waited for a longer one would cost as much as several others.
constexpr Duration kLongestAimedAt = 1h;

/// As a driver reports a setting: a number in that unit, or else Go's way. Zero if it is neither.
Duration length_of(const Json& value, const std::string& unit) {
  if (value.is_number()) return from_seconds(value.get<double>() / (unit == "s" ? 1 : 1000));
  static const Pattern kDuration("([0-9]{1,5}(ms|s|m|h))+");
  return value.is_string() && kDuration.matches(value.get<std::string>())
             ? parse_duration(value.get<std::string>())
             : 0s;
}

}  // namespace

void Target::learn_from(const RunReport& healthy) {
  const History history = load_history(healthy.folder / "history.jsonl");
  if (history.max_size() > 0) max_size = history.max_size();
  const auto keep = [](Duration length, std::vector<Duration>& lengths) {
    if (length > 0s && length <= kLongestAimedAt) lengths.push_back(length);
  };
  for (const Layer& layer : kPoolLayers) keep(history.timeout(layer).value_or(0s), timeouts);
  for (const char* layer : {"statement", "socket"}) keep(history.timeout(layer).value_or(0s), reply_timeouts);
  Json settings = pool.value("settings", Json::object());
  settings.update(healthy.effective().settings);
  const Json descriptor = descriptor_of(pool.value("driver", "reference"), engine);
  for (const auto& [setting, unit] : descriptor.at("timers").items())
    keep(length_of(settings[setting], unit), timers);
  for (const FaultKind& kind : fault_kinds()) {
    if (history.driver_can(kind.capability)) capabilities.push_back(kind.capability);
  }
}

}  // namespace poolchaos
