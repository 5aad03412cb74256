#include "harness/lab/network/packet_log.hpp"

#include <netlink/netfilter/log.h>
#include <netlink/netfilter/log_msg.h>

#include <array>

namespace poolchaos {

PacketLog::PacketLog(int group, int bytes, OnPacket on_packet)
    : on_packet_(std::move(on_packet)), socket_(open_netlink(NETLINK_NETFILTER)) {
  const Owned<nfnl_log> log(nfnl_log_alloc(), nfnl_log_put);
  nfnl_log_set_group(log.get(), group);
  nfnl_log_set_copy_mode(log.get(), NFNL_LOG_COPY_PACKET);
  nfnl_log_set_copy_range(log.get(), bytes);
  nfnl_log_set_queue_threshold(log.get(), 1);
  netlink_checked(nfnl_log_create(socket_.get(), log.get()), "listen to the firewall's log");
  nl_socket_set_buffer_size(socket_.get(), 8 << 20, 0);
}

bool PacketLog::drain() {
  bool whole = true;
  alignas(nlmsghdr) std::array<uint8_t, 8192> datagram;
  while (true) {
    int size = static_cast<int>(::recv(fd(), datagram.data(), datagram.size(), MSG_DONTWAIT));
    if (size < 0 && errno != ENOBUFS) return whole;
    whole = whole && size >= 0;
    for (auto* header = reinterpret_cast<nlmsghdr*>(datagram.data()); nlmsg_ok(header, size) != 0;
         header = nlmsg_next(header, &size)) {
      nfnl_log_msg* parsed = nullptr;
      if (header->nlmsg_type < NLMSG_MIN_TYPE || nfnlmsg_log_msg_parse(header, &parsed) < 0) continue;
      const Owned<nfnl_log_msg> message(parsed, nfnl_log_msg_put);
      int length = 0;
      const auto* packet = static_cast<const uint8_t*>(nfnl_log_msg_get_payload(message.get(), &length));
      on_packet_(std::stoul(nfnl_log_msg_get_prefix(message.get())), {packet, static_cast<size_t>(length)});
    }
  }
}

}  // namespace poolchaos
