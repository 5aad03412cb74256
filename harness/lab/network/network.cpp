#include "harness/lab/network/network.hpp"

#include <net/if.h>
// net/if.h must come before the kernel's headers.
#include <linux/ethtool.h>
#include <linux/if.h>
#include <linux/sockios.h>
#include <netlink/route/addr.h>
#include <netlink/route/link.h>
#include <netlink/route/link/veth.h>
#include <netlink/route/route.h>
#include <sys/ioctl.h>

#include <array>
#include <thread>

#include "harness/base/error.hpp"
#include "harness/base/time.hpp"
#include "harness/lab/network/netlink.hpp"

namespace poolchaos {
namespace {

constexpr int kLinkPrefix = 24;
constexpr const char* kHostLink = "eth0";

/// A new namespace copies these from the host. A run must not depend on the host, so put Linux's defaults
/// back.
void reset_inherited_settings(const NetNamespace& space) {
  space.set("net.ipv4.tcp_rmem", "4096 131072 6291456");
  space.set("net.ipv4.tcp_wmem", "4096 16384 4194304");
  space.set("net.ipv4.ip_forward", "0");
  space.set("net.ipv4.conf.all.rp_filter", "0");
  space.set("net.ipv4.conf.default.rp_filter", "0");
  try {
    space.set("net.ipv4.tcp_congestion_control", "cubic");
  } catch (const Error&) {
    // The host may not allow cubic in a namespace; reno is always allowed.
    space.set("net.ipv4.tcp_congestion_control", "reno");
  }
  // Without IPv6 there is no background chatter.
  const std::string no_ipv6 = "net.ipv6.conf.default.disable_ipv6";
  if (exists(sysctl_path(no_ipv6))) space.set(no_ipv6, "1");
}

/// Configures the links of the namespace that it was made in.
class Links {
 public:
  void add_pair(const std::string& name, int number, const NetNamespace& far_side) const {
    const Owned<rtnl_link> near(rtnl_link_veth_alloc(), rtnl_link_put);
    const Owned<rtnl_link> far(rtnl_link_veth_get_peer(near.get()), rtnl_link_put);
    // Both ends share one MAC address and do without ARP, whose timers would be one more way to fail.
    const std::array<uint8_t, 6> mac{0x02, 0, 0, 0, 0x77, static_cast<uint8_t>(number)};
    const Owned<nl_addr> hardware(nl_addr_build(AF_LLC, mac.data(), mac.size()), nl_addr_put);
    for (rtnl_link* end : {near.get(), far.get()}) rtnl_link_set_addr(end, hardware.get());
    rtnl_link_set_name(near.get(), name.c_str());
    rtnl_link_set_name(far.get(), kHostLink);
    rtnl_link_set_ifindex(near.get(), Network::router_link_index(number));
    rtnl_link_set_ns_fd(far.get(), far_side.fd());
    netlink_checked(rtnl_link_add(socket_.get(), near.get(), NLM_F_CREATE | NLM_F_EXCL), "make a veth link");
  }

  void bring_up(const std::string& name, unsigned flags = 0) const {
    const Owned<rtnl_link> change(rtnl_link_alloc(), rtnl_link_put);
    rtnl_link_set_flags(change.get(), IFF_UP | flags);
    netlink_checked(rtnl_link_change(socket_.get(), find(name).get(), change.get(), 0), "bring up " + name);
  }

  void configure(const std::string& name, Address address) const {
    turn_offloads_off(name);
    const Owned<rtnl_addr> entry(rtnl_addr_alloc(), rtnl_addr_put);
    rtnl_addr_set_ifindex(entry.get(), index_of(name));
    rtnl_addr_set_local(entry.get(), netlink_address(address, kLinkPrefix).get());
    netlink_checked(rtnl_addr_add(socket_.get(), entry.get(), 0), "give an address to " + name);
    bring_up(name, IFF_NOARP);
  }

  void add_default_route(Address gateway) const {
    const Owned<rtnl_route> route(rtnl_route_alloc(), rtnl_route_put);
    rtnl_route_set_dst(route.get(), netlink_address(0, 0).get());
    rtnl_nexthop* hop = rtnl_route_nh_alloc();
    rtnl_route_nh_set_gateway(hop, netlink_address(gateway).get());
    rtnl_route_add_nexthop(route.get(), hop);
    netlink_checked(rtnl_route_add(socket_.get(), route.get(), 0), "add a default route");
  }

  /// A link drops what it is given until the kernel has acted on its carrier.
  void await_carrier(const std::string& name) const {
    const Instant give_up = now() + 5s;
    while (rtnl_link_get_operstate(find(name).get()) != IF_OPER_UP) {
      if (now() > give_up) throw Error("the link {} did not come up", name);
      std::this_thread::sleep_for(200us);
    }
  }

 private:
  Owned<rtnl_link> find(const std::string& name) const {
    rtnl_link* link = nullptr;
    netlink_checked(rtnl_link_get_kernel(socket_.get(), 0, name.c_str(), &link), "find the link " + name);
    return {link, rtnl_link_put};
  }

  int index_of(const std::string& name) const { return rtnl_link_get_ifindex(find(name).get()); }

  /// So that the router sees packets of the size, and with the checksums, that a real wire would carry.
  void turn_offloads_off(const std::string& name) const {
    for (const uint32_t offload : {ETHTOOL_STSO, ETHTOOL_SGSO, ETHTOOL_STXCSUM}) {
      ethtool_value off{offload, 0};
      ifreq request{};
      name.copy(request.ifr_name, IFNAMSIZ - 1);
      request.ifr_data = reinterpret_cast<char*>(&off);
      checked(::ioctl(nl_socket_get_fd(socket_.get()), SIOCETHTOOL, &request),
              "turn off offloads on " + name);
    }
  }

  Owned<nl_sock> socket_ = open_netlink(NETLINK_ROUTE);
};

}  // namespace

Network::Network(size_t servers) : router_(NetNamespace::current()) {
  reset_inherited_settings(router_);
  router_.set("net.ipv4.ip_forward", "1");
  router_.set("net.ipv4.ip_default_ttl", std::to_string(kRouterTtl));
  // Or only the first few packets that are rejected would be answered.
  router_.set("net.ipv4.icmp_ratemask", "0");
  const Links router_links;
  for (size_t link = 0; link <= servers; ++link) {
    const NetNamespace& host = hosts_.emplace_back(NetNamespace::create());
    const std::string name = link == 0 ? kClientLink : fmt::format("server{}", link - 1);
    const Address address = link == 0 ? kClientAddress : server_address(link - 1);
    reset_inherited_settings(host);
    router_links.add_pair(name, static_cast<int>(link), host);
    router_links.configure(name, address - 1);
    host.inside([&] {
      const Links links;
      links.bring_up("lo");
      links.configure(kHostLink, address);
      links.add_default_route(address - 1);
      links.await_carrier(kHostLink);
    });
    router_links.await_carrier(name);
  }
}

}  // namespace poolchaos
