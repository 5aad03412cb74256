#include "harness/job/outside.hpp"

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <array>

#include "harness/base/error.hpp"
#include "harness/base/owned.hpp"

namespace poolchaos {
namespace {

constexpr int kReachLimitMs = 10'000;

/// One byte, with room for one descriptor.
struct SocketParcel {
  SocketParcel() = default;
  SocketParcel(const SocketParcel&) = delete;

  uint8_t byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
};

/// A failure shows when the socket is used, and in errno.
Fd start_connecting(const sockaddr_storage& address) {
  Fd socket(::socket(address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (socket.get() < 0) return socket;
  const int on = 1;
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0)
    errno = EINPROGRESS;
  return socket;
}

/// The first of its addresses that takes a connection.
sockaddr_storage reachable_address(const ServerSpec& server) {
  const std::string port = std::to_string(server.outside_port != 0 ? server.outside_port : server.port);
  const std::string failure =
      fmt::format("cannot reach server \"{}\" at {} port {}", server.name, server.host, port);
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int problem = ::getaddrinfo(server.host.c_str(), port.c_str(), &wanted, &found))
    throw Error("{}: {}", failure, ::gai_strerror(problem));
  const Owned<addrinfo> list(found, ::freeaddrinfo);
  int problem = 0;
  for (; found != nullptr; found = found->ai_next) {
    sockaddr_storage address{};
    std::memcpy(&address, found->ai_addr, found->ai_addrlen);
    const Fd socket = start_connecting(address);
    problem = errno;
    if (problem != EINPROGRESS) continue;
    problem = ETIMEDOUT;
    socklen_t size = sizeof problem;
    pollfd connected{socket.get(), POLLOUT, 0};
    if (::poll(&connected, 1, kReachLimitMs) == 1)
      ::getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &problem, &size);
    if (problem == 0) return address;
  }
  throw Error("{}: {}", failure, std::strerror(problem));
}

}  // namespace

Outside::Outside(const Scenario& scenario) {
  for (size_t position = 0; position < scenario.servers.size(); ++position) {
    const ServerSpec& server = scenario.servers[position];
    if (server.kind == ServerSpec::Kind::external) addresses_[position] = reachable_address(server);
  }
  std::tie(ours_, theirs_) = make_socket_pair();
  const timeval limit{10, 0};
  ::setsockopt(theirs_.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  // A thread of its own, since the lab waits for it and the supervisor may be waiting for a disk.
  thread_ = std::jthread([this] { serve(); });
}

Outside::~Outside() {
  ::shutdown(ours_.get(), SHUT_RDWR);
}

void Outside::serve() const {
  for (uint8_t server = 0; ::read(ours_.get(), &server, 1) == 1 && addresses_.contains(server);) {
    const Fd socket = start_connecting(addresses_.at(server));
    const int number = socket.get();
    SocketParcel parcel;
    cmsghdr* header = CMSG_FIRSTHDR(&parcel.message);
    *header = {CMSG_LEN(sizeof number), SOL_SOCKET, SCM_RIGHTS};
    std::memcpy(CMSG_DATA(header), &number, sizeof number);
    ::sendmsg(ours_.get(), &parcel.message, MSG_NOSIGNAL);
  }
}

Fd Outside::dial(size_t server) {
  constexpr const char* kAttempt = "open a connection to an external server";
  SocketParcel parcel;
  parcel.byte = static_cast<uint8_t>(server);
  checked(::write(kOutsideChannel, &parcel.byte, 1), kAttempt);
  checked(::recvmsg(kOutsideChannel, &parcel.message, MSG_CMSG_CLOEXEC), kAttempt);
  const cmsghdr* header = CMSG_FIRSTHDR(&parcel.message);
  if (header == nullptr) throw Error("cannot {}: no socket came", kAttempt);
  int number = -1;
  std::memcpy(&number, CMSG_DATA(header), sizeof number);
  return Fd(number);
}

}  // namespace poolchaos
