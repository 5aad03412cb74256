#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "harness/lab/network/address.hpp"

namespace poolchaos {

/// The headers of a TCP packet to or from a server.
struct Segment {
  Flow flow;
  bool to_server = false;
  bool syn = false;
  bool fin = false;
  bool rst = false;
  std::optional<uint32_t> ack;
  uint32_t seq = 0;
  uint32_t payload = 0;
  uint16_t window = 0;
  bool made_by_router = false;
  /// As much of the payload as was captured. It points into the packet.
  std::span<const uint8_t> opening;

  /// The sequence number after this segment.
  uint32_t end() const { return seq + payload + (syn ? 1 : 0) + (fin ? 1 : 0); }
};

/// None for any other packet. The payload may be cut off. Between two servers, the sender is taken to have
/// opened the connection; FlowTracker::orient() puts that right.
std::optional<Segment> parse_segment(std::span<const uint8_t> ip_packet);

/// That TCP packet without its data or FIN, which leaves what it acknowledges.
std::vector<uint8_t> acknowledgement_in(std::span<const uint8_t> ip_packet);

/// An IP packet with an RST that seems to come from the flow's other end.
std::vector<uint8_t> forge_reset(const Flow& flow, bool to_server, uint32_t seq);

}  // namespace poolchaos
