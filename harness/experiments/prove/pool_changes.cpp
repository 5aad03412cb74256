#include "harness/experiments/prove/pool_changes.hpp"

#include <fmt/format.h>

#include "harness/scenario/pool.hpp"

namespace poolchaos {
namespace {

/// A patch that is not filled in yet; null if the library has no setting for that layer.
Json native_twin(const Layer& layer, const Json& descriptor, const Json& held) {
  const Json own = descriptor.at("settings").value(layer, Json::object());
  if (own.contains("unit") && held.contains(own.at("name").get<std::string>()))
    return {{"settings", {{own.at("name"), "$" + own.value("unit", "")}}}};
  return descriptor.value(Json::json_pointer("/native/" + layer), Json());
}

std::string name_of_setting(const std::string& key, const Json& descriptor) {
  // The reference pool's own settings are the portable keys.
  if (!descriptor.contains("ecosystem")) return key;
  if (key.starts_with("settings.") || key.starts_with("connection.")) return key.substr(key.find('.') + 1);
  const std::string role = key == "jvm.dns_ttl" ? "dns" : replaced(key, "timeouts.", "");
  Names names;
  for (const Json& group : native_twin(role, descriptor, Json::object())) {
    for (const auto& [name, value] : group.items()) {
      if (value.is_string()) names.push_back(name);
    }
  }
  if (!names.empty()) return join(names, " and ");
  if (descriptor.at("settings").contains(role)) return descriptor.at("settings").at(role).at("name");
  return descriptor.at("advice").value(role, Json::object()).value("words", key);
}

}  // namespace

Json filled_in(Json patch, Duration length) {
  // A null would not survive the merging of descriptors.
  if (patch == "$none") return nullptr;
  if (patch == "$time") return written(length);
  if (patch == "$ms") return to_milliseconds(length);
  if (patch == "$half_ms") return to_milliseconds(length / 2);
  if (patch == "$seconds" && length % 1s != 0s) return to_seconds(length);
  if (patch == "$s" || patch == "$seconds") return std::max<long long>(length / 1s, 1);
  if (patch.is_object()) {
    for (Json& part : patch) part = filled_in(part, length);
  }
  return patch;
}

Json in_native_settings(Json patch, const Json& descriptor, const Json& pool, const Json& held) {
  const Json timeouts = patch.value("timeouts", Json::object());
  for (const Layer& layer : keys_of(timeouts)) {
    if (pool.value("timeouts", Json()).contains(layer)) return patch;
  }
  for (const auto& [layer, length] : timeouts.items()) {
    const Json twin = native_twin(layer, descriptor, held);
    if (twin.is_null() || !length.is_string()) continue;
    patch.at("timeouts").erase(layer);
    patch.update(filled_in(twin, parse_duration(length.get<std::string>())), /*merge_objects=*/true);
  }
  if (patch.value("timeouts", Json()).empty()) patch.erase("timeouts");
  return patch;
}

std::vector<Change> changes_between(const Json& before, const Json& after) {
  std::vector<Change> changes;
  const auto compare = [&](const std::string& key, const Json& from, const Json& to) {
    if (from != to) changes.push_back({key, from, to});
  };
  const auto part = [](const Json& object, const std::string& key) {
    return object.contains(key) ? object.at(key) : Json();
  };
  Json both = before;
  both.merge_patch(after);
  for (const auto& [key, value] : both.items()) {
    if (!value.is_object()) compare(key, part(before, key), part(after, key));
    for (const std::string& name : value.is_object() ? keys_of(value) : Names())
      compare(fmt::format("{}.{}", key, name), part(part(before, key), name), part(part(after, key), name));
  }
  return changes;
}

std::vector<Change> named_changes(const Json& descriptor, const Json& before, const Json& after) {
  std::vector<Change> changes = changes_between(before, after);
  for (Change& change : changes) {
    const std::string name = name_of_setting(change.key, descriptor);
    // Druid has a socketTimeout of its own beside the database driver's.
    const bool has_a_twin = change.key == "connection." + name &&
                            std::ranges::count(changes, "settings." + name, &Change::key) > 0;
    change.setting = has_a_twin ? "the driver's " + name : name;
  }
  return changes;
}

}  // namespace poolchaos
