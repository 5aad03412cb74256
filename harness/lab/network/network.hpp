#pragma once

#include <vector>

#include "harness/lab/network/net_namespace.hpp"

namespace poolchaos {

/// A client and servers, each in a namespace of its own with one veth link to the router. There is no way
/// out. The router is the calling thread's namespace, which must be a fresh one.
class Network {
 public:
  explicit Network(size_t servers);

  const NetNamespace& client() const { return hosts_.front(); }
  const NetNamespace& server(size_t index) const { return hosts_.at(index + 1); }

  /// The router's end of the client's link.
  static constexpr const char* kClientLink = "client";
  /// The interface index of the router's end of a link. It differs from the far end's, or the kernel would be
  /// slow, by up to a second, to report the carrier.
  static int router_link_index(size_t link) { return 100 + static_cast<int>(link); }

 private:
  NetNamespace router_;
  std::vector<NetNamespace> hosts_;
};

}  // namespace poolchaos
