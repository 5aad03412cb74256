#include "harness/lab/wire/client_kernel.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/inet_diag.h>
#include <linux/sock_diag.h>

#include <algorithm>
#include <array>

#include "harness/base/error.hpp"

namespace poolchaos {

ClientKernel::ClientKernel(const NetNamespace& client) : diagnostics_(nullptr, nl_socket_free) {
  client.inside([this] {
    diagnostics_ = open_netlink(NETLINK_SOCK_DIAG);
    statistics_ = open_file("/proc/thread-self/net/netstat", O_RDONLY);
  });
  nl_socket_disable_auto_ack(diagnostics_.get());

  // A kernel that cannot look up TCP sockets says "not found" to everything; a listing tells the difference.
  inet_diag_req_v2 none{.sdiag_family = AF_INET, .sdiag_protocol = IPPROTO_TCP};
  netlink_checked(nl_send_simple(diagnostics_.get(), SOCK_DIAG_BY_FAMILY, NLM_F_DUMP, &none, sizeof none),
                  "list TCP sockets");
  alignas(nlmsghdr) std::array<uint8_t, 256> reply{};
  checked(::recv(nl_socket_get_fd(diagnostics_.get()), reply.data(), reply.size(), 0), "list TCP sockets");
  const int status = *static_cast<const int*>(nlmsg_data(reinterpret_cast<const nlmsghdr*>(reply.data())));
  if (status < 0) throw Error("cannot list TCP sockets: the kernel has no tcp_diag");
}

ClientKernel::Socket ClientKernel::look_up(const Flow& flow) const {
  inet_diag_req_v2 request{.sdiag_family = AF_INET, .sdiag_protocol = IPPROTO_TCP};
  request.id.idiag_sport = htons(flow.client_port);
  request.id.idiag_dport = htons(flow.server_port);
  request.id.idiag_src[0] = htonl(flow.client_address());
  request.id.idiag_dst[0] = htonl(server_address(flow.server));
  request.id.idiag_cookie[0] = request.id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;
  netlink_checked(nl_send_simple(diagnostics_.get(), SOCK_DIAG_BY_FAMILY, 0, &request, sizeof request),
                  "look up a socket");
  alignas(nlmsghdr) std::array<uint8_t, 1024> reply{};
  checked(::recv(nl_socket_get_fd(diagnostics_.get()), reply.data(), reply.size(), 0), "look up a socket");
  const auto* header = reinterpret_cast<const nlmsghdr*>(reply.data());
  if (header->nlmsg_type == NLMSG_ERROR) return Socket::gone;
  return static_cast<const inet_diag_msg*>(nlmsg_data(header))->idiag_inode != 0 ? Socket::held_by_program
                                                                                 : Socket::orphaned;
}

long long ClientKernel::timeouts() const {
  std::array<char, 16384> text;
  const ssize_t size =
      checked(::pread(statistics_.get(), text.data(), text.size(), 0), "read TCP statistics");
  // A line of names, then a line of values.
  const std::string_view table(text.data(), size);
  const size_t name = table.find(" TCPAbortOnTimeout ");
  if (name == std::string_view::npos) throw Error("the kernel's TCP statistics have no TCPAbortOnTimeout");
  size_t value = table.find('\n');
  for (long column = std::count(text.data(), text.data() + name, ' '); column >= 0; --column)
    value = table.find(' ', value) + 1;
  return std::stoll(std::string(table.substr(value, 20)));
}

}  // namespace poolchaos
