#pragma once

#include <functional>
#include <string>

#include "harness/lab/network/address.hpp"
#include "harness/os/files.hpp"

namespace poolchaos {

/// A network namespace, which lasts while this object or a process in it does.
class NetNamespace {
 public:
  static NetNamespace current();
  static NetNamespace create();

  int fd() const { return fd_.get(); }

  /// Runs `work` with the calling thread inside. Sockets that it opens stay there.
  void inside(const std::function<void()>& work) const;

  void set(const std::string& sysctl, const std::string& value) const;
  std::string get(const std::string& sysctl) const;

  /// Whether something listens on that address of its own. It connects, and closes at once.
  bool accepts(Address address, uint16_t port) const;
  /// The peers' ports, of the TCP sockets on that address that a process holds and has not begun to close.
  std::vector<uint16_t> accepted(Address address, uint16_t port) const;

 private:
  explicit NetNamespace(Fd fd) : fd_(std::move(fd)) {}

  Fd fd_;
};

}  // namespace poolchaos
