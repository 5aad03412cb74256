#pragma once

#include <map>
#include <memory>

#include "harness/history/recorder.hpp"
#include "harness/lab/firewall.hpp"
#include "harness/os/event_loop.hpp"

namespace poolchaos {

/// What a poor link does to each packet.
struct LinkQuality {
  Duration delay{};
  /// Up to this much is added to the delay or taken off it, evenly spread.
  Duration jitter{};
  double loss = 0;
  /// Bytes a second, or 0 for no limit.
  long long rate = 0;
};

/// Holds back and loses the forwarded packets that carry a mark.
class ShapingBackend {
 public:
  /// How many packets one queue holds; more are lost.
  static constexpr size_t kQueueLength = 100'000;

  virtual ~ShapingBackend() = default;
  /// For the result.
  virtual std::string name() const = 0;
  /// From now on, packets with exactly this mark get this treatment.
  virtual void add_class(uint32_t mark, const LinkQuality& quality) = 0;
};

/// The `shape` faults in force. Each sets one bit in the mark of the packets in its scope, and each
/// combination of bits has a class of its own, so that faults add up where they overlap and heal
/// independently.
class Shaper {
 public:
  static constexpr size_t kMostFaults = 32;
  static constexpr size_t kMostAtOnce = 5;

  /// Uses netem if the kernel has it, and else a delay line. POOLCHAOS_SHAPER=delay-line insists on that.
  Shaper(EventLoop& loop, Recorder& recorder, Firewall& firewall, size_t servers, long long seed);

  std::string backend() const { return backend_->name(); }
  void begin(size_t fault, const PacketFilter& packets, const LinkQuality& quality);
  /// Packets that are already held back still take their time.
  void end(size_t fault);

 private:
  Firewall& firewall_;
  std::unique_ptr<ShapingBackend> backend_;
  size_t bits_used_ = 0;
  /// By fault.
  std::map<size_t, uint32_t> bits_;
  /// By mark: every combination of the faults in force.
  std::map<uint32_t, LinkQuality> classes_{{0, {}}};
};

}  // namespace poolchaos
