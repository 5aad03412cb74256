#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "harness/base/time.hpp"
#include "harness/lab/network/netlink.hpp"

struct pcap;
struct pcap_dumper;

namespace poolchaos {

/// Sees each IP packet as it enters the router and again as it leaves, with the kernel's time stamps.
class Capture {
 public:
  using OnPacket = std::function<void(std::span<const uint8_t> ip_packet, bool leaving, Instant when)>;
  using OnBytes = std::function<void(std::string_view)>;

  /// A capture file that holds each packet once, dropped ones too.
  struct File {
    /// If it is not set, there is no file.
    OnBytes write;
    bool has_payload = false;
  };

  /// Without `needs_payload`, packets may be cut short after their headers.
  Capture(OnPacket on_packet, bool needs_payload, File file);
  Capture(const Capture&) = delete;

  int fd() const;
  /// Hands over the packets that have been seen so far, and returns how many.
  int drain();
  /// How many packets there has been no room for.
  unsigned missed() const;

 private:
  OnPacket on_packet_;
  File file_;
  Owned<pcap> source_;
  Owned<pcap_dumper> dumper_;
};

}  // namespace poolchaos
