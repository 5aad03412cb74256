#include "harness/lab/network/moving_address.hpp"

#include <fmt/format.h>
#include <linux/netfilter/nfnetlink_conntrack.h>
#include <netlink/netfilter/nfnl.h>

#include "harness/lab/network/firewall.hpp"

namespace poolchaos {
namespace {

std::string moved_table(const std::string& chains) {
  return fmt::format("add table ip moved\ndelete table ip moved\ntable ip moved {{\n{}\n}}\n", chains);
}

/// Each open connection is then translated afresh, by its next packet.
void forget_translations() {
  const Owned<nl_sock> conntrack = open_netlink(NETLINK_NETFILTER);
  netlink_checked(
      nfnl_send_simple(conntrack.get(), NFNL_SUBSYS_CTNETLINK, IPCTNL_MSG_CT_DELETE, 0, AF_INET, 0),
      "empty conntrack");
  netlink_checked(nl_wait_for_ack(conntrack.get()), "empty conntrack");
}

}  // namespace

void MovingAddress::move(size_t fault, size_t owner, size_t holder) {
  moves_.emplace_back(fault, holder);
  apply(fault, owner);
}

void MovingAddress::restore(size_t fault, size_t owner) {
  std::erase_if(moves_, [&](const auto& move) { return move.first == fault; });
  apply(fault, owner);
}

void MovingAddress::apply(size_t fault, size_t owner) {
  const size_t holder = moves_.empty() ? owner : moves_.back().second;
  if (std::exchange(holder_, holder).value_or(owner) == holder) return;
  const std::string client = dotted(kClientAddress);
  const std::string alias = dotted(client_alias(owner));
  const std::string from = dotted(server_address(owner));
  const std::string to = dotted(server_address(holder));
  Names silenced{fmt::format("ip daddr {} ip saddr != {}", alias, to)};
  std::string translation;
  if (holder != owner) {
    silenced.push_back(fmt::format("ip saddr {} ip daddr {}", from, client));
    // conntrack does not take up a connection by its FIN or RST, so those go untranslated.
    silenced.push_back(fmt::format("ip saddr {} ip daddr {}", client, from));
    translation = fmt::format(
        "chain leaving {{ type nat hook output priority 0; ip daddr {} meta l4proto tcp dnat to {}; }}\n"
        "chain left {{ type nat hook postrouting priority 0; ct status dnat snat to {}; }}",
        from, to, alias);
  }
  std::string rules;
  for (const std::string& match : silenced)
    rules += fmt::format(R"({} meta l4proto tcp log prefix "{}" group {} drop;)", match, fault,
                         Firewall::kLogGroup);
  Nftables().run(
      moved_table(fmt::format("chain passing {{ type filter hook forward priority -1; {} }}", rules)));
  network_.client().inside([&] {
    Nftables().run(moved_table(translation));
    keep_flows_for_good();
    forget_translations();
  });
}

}  // namespace poolchaos
