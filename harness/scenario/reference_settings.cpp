#include "harness/scenario/reference_settings.hpp"

#include "harness/scenario/quantity.hpp"

namespace poolchaos {

const Names kReferenceDefects{"leak_socket", "keep_cancelled_timers", "retry_write", "leak_slot",
                              "wait_for_cancel"};

namespace {

Json flag_setting(const Node& value) {
  return value.flag();
}

Json lifetime_setting(const Node& value) {
  if (value.json() == "forever") return value.json();
  return value.duration() == 0s ? 0 : read_milliseconds(value);
}

Json duration_setting(const Node& value) {
  return read_milliseconds(value);
}

Json tcp_keepalive_setting(const Node& value) {
  if (!value.json().is_object()) return value.flag();
  value.allow({"idle", "interval", "count"});
  Json converted = Json::object();
  for (const auto& [name, part] : value.members()) {
    if (name != "count" && (part.duration() % 1s != 0s || part.duration() > 32767s)) {
      part.fail("the kernel takes whole seconds, up to 32767");
    }
    converted[name] = name == "count" ? part.integer(1, 127) : read_milliseconds(part);
  }
  return converted;
}

Json backoff_setting(const Node& value) {
  value.allow({"initial", "max"});
  if (value.at("max").duration() < value.at("initial").duration())
    value.at("max").fail(R"(is below "initial")");
  return {{"initial", read_milliseconds(value.at("initial"))}, {"max", read_milliseconds(value.at("max"))}};
}

const std::map<std::string, Json (*)(const Node&)> kReferenceSettings{
    {"validate_on_borrow", flag_setting},   {"dns_cache", lifetime_setting},
    {"validate_on_return", flag_setting},   {"evict_below_min_idle", flag_setting},
    {"purge_on_fatal", flag_setting},       {"discard_on_read_only", flag_setting},
    {"failover_events", flag_setting},      {"try_all_addresses", flag_setting},
    {"single_creator", flag_setting},       {"validate_after_idle", duration_setting},
    {"keepalive", duration_setting},        {"idle_timeout", duration_setting},
    {"max_lifetime", duration_setting},     {"reclaim_after", duration_setting},
    {"tcp_user_timeout", duration_setting}, {"tcp_keepalive", tcp_keepalive_setting},
    {"reconnect_backoff", backoff_setting},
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
  if (converted.value("evict_below_min_idle", false) && !converted.contains("idle_timeout")) {
    settings.at("evict_below_min_idle").fail(R"(needs "idle_timeout")");
  }
  return converted;
}

}  // namespace poolchaos
