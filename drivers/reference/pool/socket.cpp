#include "drivers/reference/pool/socket.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

namespace poolchaos::reference {

std::uint16_t local_port_of(int descriptor) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  if (getsockname(descriptor, reinterpret_cast<sockaddr*>(&address), &size) != 0) return 0;
  return ntohs(address.ss_family == AF_INET6 ? reinterpret_cast<sockaddr_in6*>(&address)->sin6_port
                                             : reinterpret_cast<sockaddr_in*>(&address)->sin_port);
}

void make_nonblocking(int descriptor) {
  fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) | O_NONBLOCK);
}

void apply_tcp_options(int descriptor, const TcpOptions& options) {
  // Linux refuses only values out of range, and those are refused when the pool is opened.
  const auto set = [descriptor](int level, int name, std::int64_t wide) {
    const int value = static_cast<int>(wide);
    setsockopt(descriptor, level, name, &value, sizeof value);
  };
  constexpr std::chrono::seconds second{1};
  set(SOL_SOCKET, SO_KEEPALIVE, options.keepalive ? 1 : 0);
  if (options.keepalive_idle) set(IPPROTO_TCP, TCP_KEEPIDLE, *options.keepalive_idle / second);
  if (options.keepalive_interval) set(IPPROTO_TCP, TCP_KEEPINTVL, *options.keepalive_interval / second);
  if (options.keepalive_count) set(IPPROTO_TCP, TCP_KEEPCNT, *options.keepalive_count);
  if (options.user_timeout) set(IPPROTO_TCP, TCP_USER_TIMEOUT, options.user_timeout->count());
}

}  // namespace poolchaos::reference
