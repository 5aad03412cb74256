#include "harness/lab/wire/capture.hpp"

#include <netinet/ip.h>
#include <pcap/pcap.h>
#include <pcap/sll.h>

#include <array>

#include "harness/base/error.hpp"

namespace poolchaos {
namespace {

constexpr int kHeadersOnly = 128;
constexpr int kWholePacket = 1600;
constexpr int kPacketsBuffered = 16384;

FILE* stream_to(Capture::OnBytes& sink) {
  cookie_io_functions_t functions{};
  functions.write = [](void* cookie, const char* bytes, size_t size) {
    (*static_cast<Capture::OnBytes*>(cookie))({bytes, size});
    return static_cast<ssize_t>(size);
  };
  return ::fopencookie(&sink, "w", functions);
}

/// Of an IP packet. What follows the first 8 bytes of an ICMP error quotes another packet.
size_t size_of_headers(std::span<const uint8_t> packet) {
  constexpr size_t kUdpOrIcmpHeader = 8;
  constexpr size_t kTcpDataOffset = 12;
  const size_t ip = (packet[0] & 0xfU) * size_t{4};
  const bool is_tcp = packet[offsetof(iphdr, protocol)] == IPPROTO_TCP && packet.size() > ip + kTcpDataOffset;
  return std::min(ip + (is_tcp ? (packet[ip + kTcpDataOffset] >> 4U) * size_t{4} : kUdpOrIcmpHeader),
                  packet.size());
}

}  // namespace

Capture::Capture(OnPacket on_packet, bool needs_payload, File file)
    : on_packet_(std::move(on_packet)),
      file_(std::move(file)),
      source_(nullptr, pcap_close),
      dumper_(nullptr, pcap_dump_close) {
  std::array<char, PCAP_ERRBUF_SIZE> problem{};
  source_.reset(pcap_create("any", problem.data()));
  if (!source_) throw Error("cannot capture packets: {}", problem.data());
  const int length = needs_payload || file_.write ? kWholePacket : kHeadersOnly;
  pcap_set_snaplen(source_.get(), length);
  pcap_set_buffer_size(source_.get(), kPacketsBuffered * (length + kHeadersOnly));
  pcap_set_immediate_mode(source_.get(), 1);
  if (pcap_activate(source_.get()) < 0 || pcap_setnonblock(source_.get(), 1, problem.data()) < 0) {
    throw Error("cannot capture packets: {}{}", pcap_geterr(source_.get()), problem.data());
  }
  if (file_.write) {
    dumper_.reset(pcap_dump_fopen(source_.get(), stream_to(file_.write)));
    pcap_dump_flush(dumper_.get());
  }
}

int Capture::fd() const {
  return pcap_get_selectable_fd(source_.get());
}

int Capture::drain() {
  // Stamps are on the wall clock, which can be set; convert them while they are fresh.
  const Instant steady = now();
  const auto wall = std::chrono::duration_cast<Duration>(std::chrono::system_clock::now().time_since_epoch());
  pcap_pkthdr* header = nullptr;
  const uint8_t* frame = nullptr;
  int count = 0;
  for (; count < kPacketsBuffered && pcap_next_ex(source_.get(), &header, &frame) == 1; ++count) {
    if (header->caplen < SLL_HDR_LEN + sizeof(iphdr)) continue;
    const std::span packet(frame + SLL_HDR_LEN, header->caplen - SLL_HDR_LEN);
    const bool leaving = ntohs(reinterpret_cast<const sll_header*>(frame)->sll_pkttype) == LINUX_SLL_OUTGOING;
    if (!leaving && packet[offsetof(iphdr, ttl)] == kResentTtl) continue;
    if (dumper_ && (!leaving || packet[offsetof(iphdr, ttl)] == kRouterTtl)) {
      pcap_pkthdr stored = *header;
      if (!file_.has_payload) stored.caplen = SLL_HDR_LEN + size_of_headers(packet);
      pcap_dump(reinterpret_cast<uint8_t*>(dumper_.get()), &stored, frame);
    }
    const Duration stamp = std::chrono::seconds(header->ts.tv_sec) + Duration(header->ts.tv_usec);
    on_packet_(packet, leaving, std::min(steady + (stamp - wall), now()));
  }
  if (dumper_) pcap_dump_flush(dumper_.get());
  return count;
}

unsigned Capture::missed() const {
  pcap_stat counts{};
  pcap_stats(source_.get(), &counts);
  return counts.ps_drop;
}

}  // namespace poolchaos
