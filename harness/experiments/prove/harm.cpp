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
constexpr double kRoundTripsForALogin = 10;

/// The name may lead into a group, as "pool.max_lifetime" does.
Json setting_in(const Json& holder, const std::string& name) {
  const Json::json_pointer place("/settings/" + replaced(name, ".", "/"));
  return holder.contains(place) ? holder.at(place) : Json();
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
  const Json lifetime = descriptor.at("settings").value("lifetime", Json::object());
  Names names = lifetime.value("aliases", Names());
  if (lifetime.contains("name")) names.push_back(lifetime.at("name"));
  for (const std::string& name : names) {
    const Duration length = length_in(setting_in(pool_after, name), lifetime.value("unit", ""));
    const Duration before = length_in(setting_in(pool_before, name), lifetime.value("unit", ""));
    if (length > 0s && length < kShortestLifetime && (before <= 0s || length < before))
      return "replaces every connection after " + describe(length);
  }
  const std::string cap = descriptor.value(Json::json_pointer("/settings/query_cap/name"), "");
  const Json queries = cap.empty() ? Json() : setting_in(pool_after, cap);
  if (queries.is_null() || queries == setting_in(pool_before, cap)) return "";
  return fmt::format("replaces a connection after every {} queries, so logins grow with the traffic",
                     to_text(queries));
}

std::string protections_lost(const Json& descriptor, const Json& result_before, const Json& result_after) {
  const auto before = member<Json>(result_before, "effective");
  const auto after = member<Json>(result_after, "effective");
  if (!before || !after) return "";
  Names lost;
  for (const std::string& layer : keys_of(before->value("timeouts", Json::object()))) {
    if (!after->value("timeouts", Json::object()).contains(layer))
      lost.push_back(fmt::format("the {} timeout", layer));
  }
  Names protections = descriptor.value("protections", Names());
  for (const char* role : {"validate", "read_only"}) {
    if (descriptor.at("settings").contains(role))
      protections.push_back(descriptor.at("settings").at(role).at("name"));
  }
  for (const std::string& name : protections) {
    if (is_turned_on(setting_in(*before, name)) && !is_turned_on(setting_in(*after, name)))
      lost.push_back(name);
  }
  return lost.empty() ? "" : "turns off " + join(lost, " and ");
}

std::string harm_in_costs(const Json& costs) {
  if (costs.value("of", "") == "after")
    return "has a cost that could not be measured: " + costs.value("not_measured", "");
  if (costs.contains("not_measured")) return "";
  const auto both = [&](const char* figure) {
    return std::pair(costs.at("before").value(figure, 0L), costs.at("after").value(figure, 0L));
  };
  if (const auto [before, after] = both("failed_reads"); after > before)
    return fmt::format("fails {} in an hour with no fault, where {} failed", counted(after, "read"), before);
  const auto [before, after] = both("connections_per_hour");
  if (after <= std::max(2 * before, before + kConnectionsOfNoAccount)) return "";
  return fmt::format("opens {} an hour, where {} did", counted(after, "connection"), before);
}

Burden burden_of(const Json& costs) {
  if (costs.contains("not_measured")) return {};
  const Json& before = costs.at("before");
  const Json& after = costs.at("after");
  const auto load = [](const Json& each) {
    return 1 + each.value("round_trips", 0.0) +
           kRoundTripsForALogin * each.value("connections_per_hour", 0.0);
  };
  return {after.value("longest_statement_s", 0.0) < 0.9 * before.value("longest_statement_s", 0.0),
          std::max(std::lround((load(after) / load(before) - 1) * 20), 0L)};
}

}  // namespace poolchaos
