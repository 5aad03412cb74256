#include "harness/lab/network/net_namespace.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <sched.h>

#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/base/pattern.hpp"
#include "harness/base/text.hpp"
#include "harness/os/namespaces.hpp"

namespace poolchaos {

NetNamespace NetNamespace::current() {
  return NetNamespace(open_file("/proc/thread-self/ns/net", O_RDONLY));
}

NetNamespace NetNamespace::create() {
  Fd created;
  current().inside([&] {
    checked(::unshare(CLONE_NEWNET), "make a network namespace");
    created = current().fd_;
  });
  return NetNamespace(std::move(created));
}

void NetNamespace::inside(const std::function<void()>& work) const {
  struct WayBack {
    NetNamespace origin = current();
    ~WayBack() { ::setns(origin.fd(), CLONE_NEWNET); }
  } const way_back;
  checked(::setns(fd(), CLONE_NEWNET), "enter a network namespace");
  work();
}

void NetNamespace::set(const std::string& sysctl, const std::string& value) const {
  inside([&] {
    const std::string attempt = fmt::format("set {} to {}", sysctl, value);
    const Fd file(checked(::open(sysctl_path(sysctl).c_str(), O_WRONLY | O_CLOEXEC), attempt));
    // The kernel takes as much as it understands, so a short write means a bad value.
    if (checked(::write(file.get(), value.data(), value.size()), attempt) < std::ssize(value) ||
        value.empty()) {
      throw Error("cannot {}: the kernel takes no such value", attempt);
    }
  });
}

std::string NetNamespace::get(const std::string& sysctl) const {
  std::string value;
  inside([&] { value = read_file(sysctl_path(sysctl)); });
  std::erase(value, '\n');
  std::replace(value.begin(), value.end(), '\t', ' ');
  return value;
}

bool NetNamespace::accepts(Address address, uint16_t port) const {
  bool connected = false;
  inside([&] {
    const Fd socket(checked(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "open a socket"));
    const timeval limit{0, 50'000};
    ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    const sockaddr_in where{AF_INET, htons(port), {htonl(address)}};
    connected = ::connect(socket.get(), reinterpret_cast<const sockaddr*>(&where), sizeof where) == 0;
  });
  return connected;
}

std::vector<uint16_t> NetNamespace::accepted(Address address, uint16_t port) const {
  constexpr int kEstablished = 1;
  constexpr int kCloseWait = 8;
  // An IPv6 socket's IPv4 address is in the last word.
  static const Pattern kSocket(R"(^\s*\d+: \w*(\w{8}):(\w{4}) \w+:(\w{4}) (\w\w)(?:\s+\S+){5}\s+[1-9])");
  std::string tables;
  inside([&] {
    for (const char* table : {"/proc/thread-self/net/tcp", "/proc/thread-self/net/tcp6"})
      tables += exists(Path(table)) ? read_file(table) : "";
  });
  std::vector<uint16_t> ports;
  for (const std::string& line : split(tables, '\n')) {
    const Match fields = kSocket.find(line);
    const auto number = [&](size_t field) { return std::stoul(fields[field], nullptr, 16); };
    if (fields && ntohl(number(1)) == address && number(2) == port &&
        (number(4) == kEstablished || number(4) == kCloseWait))
      ports.push_back(static_cast<uint16_t>(number(3)));
  }
  return ports;
}

}  // namespace poolchaos
