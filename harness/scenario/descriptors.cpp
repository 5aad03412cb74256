#include "descriptor_files.hpp"
#include "harness/scenario/engines.hpp"
#include "harness/scenario/pool.hpp"

namespace poolchaos {

const Json& descriptors() {
  static const Json all = [] {
    const Json files =
        Json::parse(kDescriptorFiles, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
    Json merged{{"command", Json::object()}, {"program", Json::object()}};
    for (const auto& [name, own] : files.items()) {
      if (name.starts_with("ecosystems/")) continue;
      merged[name] = files.value("ecosystems/" + own.value("ecosystem", ""), Json::object());
      merged[name].merge_patch(own);
    }
    for (Json& descriptor : merged) {
      for (const char* key : {"connectors", "settings", "advice", "protocols", "remedies", "timers"})
        descriptor.emplace(key, Json::object());
    }
    return merged;
  }();
  return all;
}

Json descriptor_of(const std::string& driver, const std::string& engine) {
  Json descriptor = descriptors().at(driver);
  descriptor.merge_patch(
      descriptor.at("protocols").value(named(kEngines, engine).protocol_name, Json::object()));
  return descriptor;
}

std::string Pool::usual_engine() const {
  const Json own = descriptor().at("connectors").value(connector, descriptor());
  const auto only = std::ranges::find(kEngines, own.value("protocol", connector), &EngineKind::protocol_name);
  return (only != kEngines.end() ? *only : kEngines[0]).name;
}

std::string Pool::connector_for(const std::string& engine) const {
  if (!connector.empty()) return connector;
  for (const auto& [name, each] : descriptor().at("connectors").items()) {
    if (each.value("protocol", "") == named(kEngines, engine).protocol_name) return name;
  }
  return descriptor().at("connectors").empty() ? "" : descriptor().at("connectors").begin().key();
}

Json in_unit_of(const Json& setting, Duration length) {
  if (!setting.contains("unit")) return fmt::format("{}s", length / 1s);
  return length / parse_duration("1" + setting.at("unit").get<std::string>());
}

}  // namespace poolchaos
