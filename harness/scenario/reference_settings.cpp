#include "harness/scenario/reference_settings.hpp"

namespace poolchaos {
namespace {

Json flag_setting(const Node& value) {
  return value.flag();
}

Json lifetime_setting(const Node& value) {
  if (value.json() == "forever") return value.json();
  return value.duration() == 0s ? 0 : read_milliseconds(value);
}

const std::map<std::string, Json (*)(const Node&)> kReferenceSettings{
    {"validate_on_borrow", flag_setting},
    {"dns_cache", lifetime_setting},
};

}  // namespace

Names reference_setting_names() {
  Names names;
  for (const auto& setting : kReferenceSettings) names.push_back(setting.first);
  return names;
}

Json read_reference_settings(const Node& settings) {
  settings.allow(reference_setting_names());
  Json converted = Json::object();
  for (const auto& [name, value] : settings.members()) converted[name] = kReferenceSettings.at(name)(value);
  return converted;
}

long long read_milliseconds(const Node& value) {
  const Duration duration = value.positive_duration();
  if (duration % 1ms != 0s) value.fail("must be a whole number of milliseconds");
  return to_milliseconds(duration);
}

}  // namespace poolchaos
