#include "harness/experiments/prove/harm.hpp"

#include <fmt/format.h>

#include <cmath>

#include "harness/base/error.hpp"
#include "harness/base/text.hpp"
#include "harness/base/time.hpp"
#include "harness/judge/diagnosis/settings.hpp"

namespace poolchaos {
namespace {

constexpr Duration kShortestLifetime = 10min;
/// So that a pool which opened none may open a few.
constexpr long kConnectionsOfNoAccount = 5;
/// A login costs a server a process or a thread, and a hash.
constexpr long kRoundTripsForALogin = 10;

/// The name may lead into a group, as "pool.max_lifetime" does.
Json setting_in(const Json& settings, const std::string& name) {
  const Json::json_pointer place("/" + replaced(name, ".", "/"));
  return settings.contains(place) ? settings.at(place) : Json();
}

/// Zero if it sets none, or none that can be read.
Duration length_in(const Json& value, const std::string& unit) {
  if (value.is_number()) return from_seconds(value.get<double>() / (unit == "s" ? 1 : 1000));
  try {
    return value.is_string() ? parse_duration(value.get<std::string>()) : Duration();
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

std::string harm_in_settings(const Json& descriptor, const Json& pool_before, const Json& pool_after) {
  const Json settings_before = pool_before.value("settings", Json());
  const Json settings_after = pool_after.value("settings", Json());
  const Json lifetime = descriptor.at("settings").value("lifetime", Json::object());
  Names names = lifetime.value("aliases", Names());
  if (lifetime.contains("name")) names.push_back(lifetime.at("name"));
  for (const std::string& name : names) {
    const Duration length = length_in(setting_in(settings_after, name), lifetime.value("unit", ""));
    const Duration before = length_in(setting_in(settings_before, name), lifetime.value("unit", ""));
    if (length > 0s && length < kShortestLifetime && (before <= 0s || length < before))
      return "replaces every connection after " + describe(length);
  }
  const std::string cap = descriptor.value(Json::json_pointer("/settings/query_cap/name"), "");
  const Json queries = cap.empty() ? Json() : setting_in(settings_after, cap);
  if (queries.is_null() || queries == setting_in(settings_before, cap)) return "";
  return fmt::format("replaces a connection after every {} queries, so logins grow with the traffic",
                     to_text(queries));
}

std::string protections_lost(const Json& descriptor, const RunSetup& setup_before,
                             const RunSetup& setup_after) {
  const auto before = setup_before.effective();
  const auto after = setup_after.effective();
  if (!before || !after) return "";
  Names lost;
  for (const std::string& layer : keys_of(before->timeouts)) {
    if (!after->timeouts.contains(layer)) lost.push_back(fmt::format("the {} timeout", layer));
  }
  Names protections = descriptor.value("protections", Names());
  for (const char* role : {"validate", "read_only"}) {
    if (descriptor.at("settings").contains(role))
      protections.push_back(descriptor.at("settings").at(role).at("name"));
  }
  for (const std::string& name : protections) {
    if (is_turned_on(setting_in(before->settings, name)) && !is_turned_on(setting_in(after->settings, name)))
      lost.push_back(name);
  }
  return lost.empty() ? "" : "turns off " + join(lost, " and ");
}

std::string harm_in_costs(const Costs& costs) {
  if (costs.of == "after") return "has a cost that could not be measured: " + costs.not_measured;
  if (!costs.before || !costs.after) return "";
  if (costs.after->failed_reads > costs.before->failed_reads)
    return fmt::format("fails {} in an hour with no fault, where {} failed",
                       counted(costs.after->failed_reads, "read"), costs.before->failed_reads);
  const long before = costs.before->connections_per_hour;
  const long after = costs.after->connections_per_hour;
  if (after <= std::max(2 * before, before + kConnectionsOfNoAccount)) return "";
  return fmt::format("opens {} an hour, where {} did", counted(after, "connection"), before);
}

Burden burden_of(const Costs& costs) {
  if (!costs.before || !costs.after) return {};
  const auto load = [](const CostFigures& each) {
    return static_cast<double>(1 + each.round_trips.value_or(0) +
                               kRoundTripsForALogin * each.connections_per_hour);
  };
  return {costs.after->longest_statement < costs.before->longest_statement * 9 / 10,
          std::max(std::lround((load(*costs.after) / load(*costs.before) - 1) * 20), 0L)};
}

}  // namespace poolchaos
