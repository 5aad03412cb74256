#include "harness/experiments/prove/luck.hpp"

#include <algorithm>
#include <cmath>

namespace poolchaos {
namespace {

bool may_vary(const std::string& sql) {
  static const Names kFunctions{"rand",    "uuid",         "now(",      "sysdate", "timestamp",
                                "curtime", "current_time", "timeofday", "_pid",    "connection_id"};
  const std::string lower = lower_case(sql);
  return std::ranges::any_of(kFunctions,
                             [&](const std::string& each) { return lower.find(each) != std::string::npos; });
}

Names timeouts_of(const Json& call) {
  Names layers = call.at("fired");
  if (call.at("ended_by").is_string()) layers.push_back(call.at("ended_by"));
  std::erase_if(layers, [](const Layer& layer) { return !contains(kPoolLayers, layer); });
  return layers;
}

}  // namespace

double luck_of(const Frequency& before, size_t passes) {
  double luck = 1;
  for (size_t i = 0; i < before.failed; ++i)
    luck *= static_cast<double>(before.runs - i) / static_cast<double>(before.runs + passes - i);
  return luck;
}

double luck_allowed(size_t nth) {
  return 0.001 / static_cast<double>(nth * (nth + 1));
}

size_t runs_to_rule_out(const Frequency& before) {
  if (before.is_every_time() || before.failed == 0) return 1;
  return static_cast<size_t>(std::ceil(std::log(0.01) / std::log(1 - before.rate())));
}

bool draws_on_chance(const Scenario& scenario) {
  const auto has_random_sql = [](const Workload& workload) {
    return std::ranges::any_of(workload.actions, may_vary, &Action::sql);
  };
  const auto is_unknown = [](const ServerSpec& server) {
    return server.kind == ServerSpec::Kind::external ||
           (!server.command.empty() && server.provided.empty()) ||
           std::ranges::any_of(server.setup, may_vary);
  };
  const auto is_random = [](const FaultSpec& fault) {
    return fault.source.find("loss") || fault.source.find("jitter");
  };
  return !scenario.pools.front().command.empty() || scenario.dns_to.size() > 1 ||
         std::ranges::any_of(scenario.workloads, has_random_sql) ||
         std::ranges::any_of(scenario.servers, is_unknown) || std::ranges::any_of(scenario.faults, is_random);
}

bool shows_a_timeout_at_work(const RunReport& before, const RunReport& after) {
  for (const auto& [name, workload] : before.result.at("workloads").items()) {
    const Json& old = workload.at("slowest");
    const Json& fixed = after.result.at("workloads").at(name).at("slowest");
    if (old.is_null() || fixed.is_null() || fixed.at("duration_s") >= old.at("duration_s")) continue;
    if (std::ranges::any_of(timeouts_of(fixed),
                            [&](const Layer& layer) { return !contains(timeouts_of(old), layer); }))
      return true;
  }
  return false;
}

}  // namespace poolchaos
