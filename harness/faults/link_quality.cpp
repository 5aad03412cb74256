#include "harness/faults/link_quality.hpp"

#include "harness/scenario/quantity.hpp"

namespace poolchaos {

LinkQuality read_link_quality(const Node& node) {
  LinkQuality quality;
  quality.delay = node.duration_at("delay").value_or(0s);
  quality.jitter = node.duration_at("jitter").value_or(0s);
  if (const auto loss = node.find("loss")) quality.loss = read_share(*loss);
  if (const auto rate = node.find("rate")) quality.rate = read_rate(*rate);
  if (!node.find("delay") && !node.find("jitter") && !node.find("loss") && !node.find("rate")) {
    node.fail(R"(say what the link does, with "delay", "jitter", "loss" or "rate")");
  }
  if (quality.jitter > 2s) node.at("jitter").fail("is above 2s, which is the most that netem takes");
  return quality;
}

}  // namespace poolchaos
