#pragma once

#include <map>
#include <memory>

#include "harness/history/recorder.hpp"
#include "harness/lab/network/firewall.hpp"
#include "harness/os/event_loop.hpp"
#include "harness/scenario/quantity.hpp"

namespace poolchaos {

/// Holds back and loses the forwarded packets that carry a mark.
class ShapingBackend {
 public:
  /// How many packets one queue holds; more are lost.
  static constexpr size_t kQueueLength = 100'000;

  virtual ~ShapingBackend() = default;
  /// For the result.
  virtual std::string name() const = 0;
  /// From now on, packets with exactly this mark get this treatment, in place of any earlier one.
  virtual void add_class(uint32_t mark, const LinkQuality& quality) = 0;
};

/// The `shape` faults in force. Each sets one bit in the mark of the packets in its scope, and each
/// combination of bits has a class of its own, so that faults add up where they overlap and heal
/// independently.
class Shaper {
 public:
  /// Uses netem if the kernel has it, and else a delay line. POOLCHAOS_SHAPER=delay-line insists on that.
  Shaper(EventLoop& loop, Recorder& recorder, Firewall& firewall, size_t servers, long long seed);

  std::string backend() const { return backend_->name(); }
  void begin(size_t fault, const PacketFilter& packets, const LinkQuality& quality);
  /// Packets that are already held back still take their time.
  void end(size_t fault);

 private:
  Firewall& firewall_;
  std::unique_ptr<ShapingBackend> backend_;
  /// By fault.
  std::map<size_t, uint32_t> bits_;
  /// By mark: every combination of the faults in force.
  std::map<uint32_t, LinkQuality> classes_{{0, {}}};
};

/// Shaping by the kernel's netem, on each of the router's links. Null if the kernel has none.
std::unique_ptr<ShapingBackend> try_netem(Firewall& firewall, size_t servers);

/// Does netem's work where the kernel has none: the firewall hands marked packets over and drops them, and
/// they are sent on when their time has come.
std::unique_ptr<ShapingBackend> make_delay_line(EventLoop& loop, Recorder& recorder, Firewall& firewall,
                                                long long seed);

}  // namespace poolchaos
