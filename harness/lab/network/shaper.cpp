#include "harness/lab/network/shaper.hpp"

#include "harness/base/error.hpp"
#include "harness/os/files.hpp"

namespace poolchaos {
namespace {

/// One link after the other.
LinkQuality in_series(const LinkQuality& first, const LinkQuality& second) {
  return {first.delay + second.delay, first.jitter + second.jitter, 1 - (1 - first.loss) * (1 - second.loss),
          first.rate == 0 || second.rate == 0 ? first.rate + second.rate : std::min(first.rate, second.rate)};
}

}  // namespace

Shaper::Shaper(EventLoop& loop, Recorder& recorder, Firewall& firewall, size_t servers, long long seed)
    : firewall_(firewall) {
  const auto asked = environment("POOLCHAOS_SHAPER");
  if (asked && asked != "delay-line")
    throw Error("POOLCHAOS_SHAPER is \"{}\"; it can only be \"delay-line\"", *asked);
  if (!asked) backend_ = try_netem(firewall, servers);
  if (!backend_) backend_ = make_delay_line(loop, recorder, firewall, seed);
}

void Shaper::begin(size_t fault, const PacketFilter& packets, const LinkQuality& quality) {
  if (bits_.size() == kMostShapesAtOnce)
    throw Error("at most {} shape faults can be in force at once", kMostShapesAtOnce);
  uint32_t bit = 1;
  while (classes_.contains(bit)) bit *= 2;
  bits_[fault] = bit;
  for (const auto& [mark, others] : std::map(classes_)) {
    backend_->add_class(mark | bit, classes_[mark | bit] = in_series(others, quality));
  }
  firewall_.mark(fault, packets, bit);
}

void Shaper::end(size_t fault) {
  firewall_.clear(fault);
  const auto bit = bits_.extract(fault);
  if (bit) std::erase_if(classes_, [&](const auto& each) { return (each.first & bit.mapped()) != 0; });
}

}  // namespace poolchaos
