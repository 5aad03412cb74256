#include "harness/history/call.hpp"

#include <algorithm>
#include <map>

namespace poolchaos {

std::optional<Duration> Call::transaction_start() const {
  std::map<int, Duration> open;
  for (const Operation& operation : operations) {
    if (operation.op == "begin") open[operation.slot] = operation.start;
    if (operation.op == "release" || operation.op == "abandon") open.erase(operation.slot);
    if (operation.op == "commit" && operation.end && !operation.error) open.erase(operation.slot);
  }
  for (const auto& [slot, start] : open) {
    const auto counted = [since = start](const Firing& firing) {
      return firing.layer == "transaction" && firing.since == since;
    };
    if (std::none_of(fired.begin(), fired.end(), counted)) return start;
  }
  return std::nullopt;
}

Names Call::fired_layers() const {
  Names layers;
  for (const Firing& firing : fired) layers.push_back(firing.layer);
  return layers;
}

}  // namespace poolchaos
