#include "harness/inject/host_network.hpp"

#include <arpa/inet.h>
#include <linux/inet_diag.h>
#include <linux/sock_diag.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <netlink/route/qdisc.h>

#include <array>

#include "harness/base/error.hpp"
#include "harness/lab/network/netlink.hpp"

namespace poolchaos {
namespace {

/// An IPv4 address that IPv6 carries comes out as IPv4.
std::string numeric_address(int family, const void* bytes) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  const std::string whole = ::inet_ntop(family, bytes, text.data(), text.size());
  return whole.starts_with("::ffff:") && whole.find('.') != std::string::npos ? whole.substr(7) : whole;
}

/// Hands over each message of the answer to the last request.
int receive_each(nl_sock* socket, std::function<void(nlmsghdr*)> on_message) {
  const auto pass_on = [](nl_msg* message, void* argument) -> int {
    (*static_cast<decltype(on_message)*>(argument))(nlmsg_hdr(message));
    return NL_OK;
  };
  nl_socket_modify_cb(socket, NL_CB_VALID, NL_CB_CUSTOM, pass_on, &on_message);
  return nl_recvmsgs_default(socket);
}

int link_towards(const std::string& address) {
  const Owned<nl_sock> socket = open_netlink(NETLINK_ROUTE);
  nl_addr* parsed = nullptr;
  netlink_checked(nl_addr_parse(address.c_str(), AF_UNSPEC, &parsed), "read the address " + address);
  const Owned<nl_addr> destination(parsed, nl_addr_put);
  rtmsg header{.rtm_family = static_cast<uint8_t>(nl_addr_get_family(parsed)),
               .rtm_dst_len = static_cast<uint8_t>(nl_addr_get_prefixlen(parsed))};
  const Owned<nl_msg> request(nlmsg_alloc_simple(RTM_GETROUTE, 0), nlmsg_free);
  nlmsg_append(request.get(), &header, sizeof header, NLMSG_ALIGNTO);
  nla_put_addr(request.get(), RTA_DST, parsed);
  netlink_checked(nl_send_auto(socket.get(), request.get()), "ask for a route");
  int link = 0;
  receive_each(socket.get(), [&](nlmsghdr* route) {
    if (const nlattr* found = nlmsg_find_attr(route, sizeof header, RTA_OIF)) link = nla_get_s32(found);
  });
  if (link == 0) throw Error("there is no route to {}", address);
  return link;
}

}  // namespace

Names addresses_of(const std::string& host) {
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int problem = ::getaddrinfo(host.c_str(), nullptr, &wanted, &found))
    throw Error("cannot look up {}: {}", host, ::gai_strerror(problem));
  const Owned<addrinfo> list(found, ::freeaddrinfo);
  std::set<std::string> addresses;
  for (; found != nullptr; found = found->ai_next) {
    addresses.insert(
        found->ai_family == AF_INET
            ? numeric_address(AF_INET, &reinterpret_cast<sockaddr_in*>(found->ai_addr)->sin_addr)
            : numeric_address(AF_INET6, &reinterpret_cast<sockaddr_in6*>(found->ai_addr)->sin6_addr));
  }
  return {addresses.begin(), addresses.end()};
}

std::set<int> links_towards(const Names& addresses) {
  std::set<int> links;
  for (const std::string& address : addresses) links.insert(link_towards(address));
  return links;
}

std::string link_name(int link) {
  std::array<char, IF_NAMESIZE> name{};
  return ::if_indextoname(link, name.data()) != nullptr ? name.data() : std::to_string(link);
}

bool has_configured_queue(int link) {
  nl_cache* listed = nullptr;
  netlink_checked(rtnl_qdisc_alloc_cache(open_netlink(NETLINK_ROUTE).get(), &listed), "list the queues");
  const Owned<nl_cache> queues(listed, nl_cache_free);
  const Owned<rtnl_qdisc> root(rtnl_qdisc_get_by_parent(listed, link, TC_H_ROOT), rtnl_qdisc_put);
  return root && rtnl_tc_get_handle(TC_CAST(root.get())) != 0;
}

bool abort_connections(const Names& addresses, uint16_t port) {
  std::vector<inet_diag_req_v2> doomed;
  for (const uint8_t family : {AF_INET, AF_INET6}) {
    const Owned<nl_sock> socket = open_netlink(NETLINK_SOCK_DIAG);
    inet_diag_req_v2 request{
        .sdiag_family = family, .sdiag_protocol = IPPROTO_TCP, .idiag_states = 1 << TCP_ESTABLISHED};
    nl_send_simple(socket.get(), SOCK_DIAG_BY_FAMILY, NLM_F_DUMP, &request, sizeof request);
    const int listed = receive_each(socket.get(), [&](nlmsghdr* message) {
      request.id = static_cast<const inet_diag_msg*>(nlmsg_data(message))->id;
      if (ntohs(request.id.idiag_dport) == port &&
          contains(addresses, numeric_address(family, request.id.idiag_dst)))
        doomed.push_back(request);
    });
    if (listed < 0 && family == AF_INET) return false;
  }
  const Owned<nl_sock> socket = open_netlink(NETLINK_SOCK_DIAG);
  for (inet_diag_req_v2& request : doomed) {
    nl_send_simple(socket.get(), SOCK_DESTROY, 0, &request, sizeof request);
    if (nl_wait_for_ack(socket.get()) == -NLE_OPNOTSUPP) return false;
  }
  return true;
}

}  // namespace poolchaos
