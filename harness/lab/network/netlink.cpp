#include "harness/lab/network/netlink.hpp"

#include <arpa/inet.h>

#include "harness/base/error.hpp"

namespace poolchaos {

Owned<nl_sock> open_netlink(int protocol) {
  Owned<nl_sock> socket(nl_socket_alloc(), nl_socket_free);
  netlink_checked(nl_connect(socket.get(), protocol), "open a netlink socket");
  return socket;
}

void netlink_checked(int result, std::string_view attempt) {
  if (result < 0) throw Error("cannot {}: {}", attempt, nl_geterror(result));
}

Owned<nl_addr> netlink_address(Address address, int prefix_length) {
  const uint32_t bytes = htonl(address);
  Owned<nl_addr> built(nl_addr_build(AF_INET, &bytes, sizeof bytes), nl_addr_put);
  nl_addr_set_prefixlen(built.get(), prefix_length);
  return built;
}

}  // namespace poolchaos
