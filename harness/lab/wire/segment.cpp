#include "harness/lab/wire/segment.hpp"

#include <netinet/ip.h>
#include <netinet/tcp.h>

#include <cstring>

namespace poolchaos {
namespace {

/// In network byte order, of a segment that is only a header, with no checksum in it.
uint16_t tcp_checksum(Address source, Address destination, std::span<const uint8_t> header) {
  uint64_t sum = uint64_t{source} + destination + IPPROTO_TCP + header.size();
  for (size_t i = 0; i < header.size(); i += 2) sum += (header[i] << 8) | header[i + 1];
  while (sum > 0xffff) sum = (sum & 0xffff) + (sum >> 16);
  return htons(static_cast<uint16_t>(~sum));
}

}  // namespace

std::optional<Segment> parse_segment(std::span<const uint8_t> ip_packet) {
  iphdr ip{};
  tcphdr tcp{};
  if (ip_packet.size() < sizeof ip) return std::nullopt;
  std::memcpy(&ip, ip_packet.data(), sizeof ip);
  const size_t ip_size = ip.ihl * size_t{4};
  if (ip.version != 4 || ip.protocol != IPPROTO_TCP || ip_packet.size() < ip_size + sizeof tcp)
    return std::nullopt;
  std::memcpy(&tcp, ip_packet.data() + ip_size, sizeof tcp);

  const size_t headers = ip_size + tcp.doff * size_t{4};
  if (headers > ntohs(ip.tot_len)) return std::nullopt;
  const bool to_server = !is_clients(ntohl(ip.daddr));
  const auto server = server_at(ntohl(to_server ? ip.daddr : ip.saddr));
  const Address client = ntohl(to_server ? ip.saddr : ip.daddr);
  const auto opener = server_at(client);
  if (!server || (!opener && !is_clients(client))) return std::nullopt;
  const auto captured = ip_packet.first(std::min<size_t>(ip_packet.size(), ntohs(ip.tot_len)));
  return Segment{.flow = {*server, ntohs(to_server ? tcp.source : tcp.dest),
                          ntohs(to_server ? tcp.dest : tcp.source), opener, dialled_from(client)},
                 .to_server = to_server,
                 .syn = tcp.syn != 0,
                 .fin = tcp.fin != 0,
                 .rst = tcp.rst != 0,
                 .ack = tcp.ack != 0 ? std::optional(ntohl(tcp.ack_seq)) : std::nullopt,
                 .seq = ntohl(tcp.seq),
                 .payload = static_cast<uint32_t>(ntohs(ip.tot_len) - headers),
                 .window = ntohs(tcp.window),
                 .made_by_router = ip.ttl == kRouterTtl,
                 .opening = captured.subspan(std::min(headers, captured.size()))};
}

std::vector<uint8_t> acknowledgement_in(std::span<const uint8_t> ip_packet) {
  iphdr ip{};
  tcphdr tcp{};
  std::memcpy(&ip, ip_packet.data(), sizeof ip);
  const size_t ip_size = ip.ihl * size_t{4};
  std::memcpy(&tcp, &ip_packet[ip_size], sizeof tcp);
  const auto headers = ip_packet.first(ip_size + tcp.doff * size_t{4});
  std::vector packet(headers.begin(), headers.end());
  tcp.psh = tcp.fin = 0;
  tcp.check = 0;
  std::memcpy(&packet[ip_size], &tcp, sizeof tcp);
  tcp.check = tcp_checksum(ntohl(ip.saddr), ntohl(ip.daddr), std::span(packet).subspan(ip_size));
  std::memcpy(&packet[ip_size], &tcp, sizeof tcp);
  return packet;
}

std::vector<uint8_t> forge_reset(const Flow& flow, bool to_server, uint32_t seq) {
  const Address source = to_server ? flow.client_address() : server_address(flow.server);
  const Address destination = to_server ? server_address(flow.server) : flow.client_address();
  tcphdr tcp{};
  tcp.source = htons(to_server ? flow.client_port : flow.server_port);
  tcp.dest = htons(to_server ? flow.server_port : flow.client_port);
  tcp.seq = htonl(seq);
  tcp.doff = sizeof tcp / 4;
  tcp.rst = 1;

  tcp.check = tcp_checksum(source, destination, {reinterpret_cast<const uint8_t*>(&tcp), sizeof tcp});

  // The kernel fills in the IP header's length and checksum.
  iphdr ip{};
  ip.version = 4;
  ip.ihl = sizeof ip / 4;
  ip.ttl = kRouterTtl;
  ip.protocol = IPPROTO_TCP;
  ip.saddr = htonl(source);
  ip.daddr = htonl(destination);
  std::vector<uint8_t> packet(sizeof ip + sizeof tcp);
  std::memcpy(packet.data(), &ip, sizeof ip);
  std::memcpy(packet.data() + sizeof ip, &tcp, sizeof tcp);
  return packet;
}

}  // namespace poolchaos
