#include "harness/judge/diagnosis/settings.hpp"

#include <algorithm>

namespace poolchaos {
namespace {

/// Where a pool is not known to have such a setting, these say what to look for.
const std::map<std::string, std::string> kPlainNames{{"acquire", "a limit on the wait for a connection"},
                                                     {"connect", "a connect timeout"},
                                                     {"validation", "a validation timeout"},
                                                     {"statement", "a statement timeout"},
                                                     {"transaction", "a transaction timeout"},
                                                     {"socket", "a socket timeout"},
                                                     {"max_size", "the pool's size"},
                                                     {"idle", "an idle timeout or a keepalive"},
                                                     {"dns", "the lifetime of the DNS cache"},
                                                     {"lifetime", "a maximum connection lifetime"}};

}  // namespace

bool is_turned_on(const Json& value) {
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number()) return value.get<double>() > 0;
  return value.is_string() ? !contains({"", "0", "0s", "-1", "false"}, value.get<std::string>())
                           : !value.is_null();
}

Settings::Settings(const Pool& pool, const std::string& engine, const History& history) {
  for (const auto& [what, words] : kPlainNames) roles_[what] = {words};
  const Json descriptor = descriptor_of(pool.driver, engine);
  for (const auto& [what, setting] : descriptor.at("settings").items()) {
    const std::string name = setting.at("name");
    roles_[what] = {name, {name}};
  }
  for (const auto& [what, advice] : descriptor.at("advice").items())
    roles_[what] = {advice.at("words"), advice.value("names", Names())};
  const auto add_those_on = [this](const Json& settings, bool only_switches) {
    for (const auto& [name, value] : settings.items()) {
      if (is_turned_on(value) && (value.is_boolean() || !only_switches)) on_.insert(name);
    }
  };
  for (const char* key : {"settings", "connection"}) add_those_on(pool.file.value(key, Json()), false);
  if (history.knows_timeouts()) add_those_on(history.start.at("effective").value("settings", Json()), true);
  // It takes the place of validate_on_borrow.
  if (on_.contains("validate_after_idle"))
    roles_["validate"] = {"validate_after_idle", {"validate_after_idle"}};
  for (const Layer& layer : kPoolLayers) {
    if (history.timeout(layer) || pool.timeouts.contains(layer)) layers_.insert(layer);
  }
}

std::string Settings::turned_on(const std::string& what) const {
  Names words = behind(what);
  std::erase_if(words, [this](const std::string& word) { return !on_.contains(word); });
  return join(words, " with ");
}

bool Settings::is_set(const std::string& what) const {
  // In some libraries one setting serves two layers.
  return !turned_on(what).empty() || std::ranges::any_of(layers_, [&](const Layer& layer) {
    return layer == what || name(layer) == name(what);
  });
}

}  // namespace poolchaos
