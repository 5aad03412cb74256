#include "harness/lab/network/firewall.hpp"

#include <netlink/netfilter/ct.h>

#include <map>
#include <sstream>

#include "harness/base/error.hpp"
#include "harness/base/text.hpp"
#include "harness/lab/network/network.hpp"

namespace poolchaos {
namespace {

constexpr std::string_view kIsSyn = "tcp flags & (syn | ack) == syn";

const std::map<Firewall::Action, std::string> kVerdicts{
    {Firewall::Action::drop, "drop"},
    {Firewall::Action::reset, "reject with tcp reset"},
    {Firewall::Action::host_unreachable, "reject with icmp type host-unreachable"},
    {Firewall::Action::port_unreachable, "reject with icmp type port-unreachable"},
    {Firewall::Action::prohibited, "reject with icmp type admin-prohibited"}};

constexpr std::string_view kFlowToServer = "ip saddr . tcp sport . ip daddr";
constexpr std::string_view kFlowToClient = "ip daddr . tcp dport . ip saddr";

/// The links in scope, as matches of which no packet meets two. On the client's link the interface shows
/// which way a packet goes; between servers only conntrack knows who opened the connection.
Names link_matches(const PacketFilter& filter, bool to_server, bool between_servers) {
  const auto at_server = [&](const char* end) {
    std::string match =
        filter.server ? fmt::format(" ip {} {}", end, dotted(server_address(*filter.server))) : "";
    for (const size_t spared : filter.spared)
      match += fmt::format(" ip {} != {}", end, dotted(server_address(spared)));
    return match;
  };
  Names matches{fmt::format(R"({} "{}"{})", to_server ? "iifname" : "oifname", Network::kClientLink,
                            at_server(to_server ? "daddr" : "saddr"))};
  if (!between_servers || filter.peer == kClientAddress) return matches;
  const std::string inner = fmt::format(R"(iifname != "{0}" oifname != "{0}" ct direction {1})",
                                        Network::kClientLink, to_server ? "original" : "reply");
  if (filter.peer) {
    return {fmt::format("{}{} ip saddr {}", inner, at_server("daddr"), dotted(*filter.peer)),
            fmt::format("{}{} ip daddr {}", inner, at_server("saddr"), dotted(*filter.peer))};
  }
  matches.push_back(inner + at_server("daddr"));
  if (filter.server) matches.push_back(inner + at_server("saddr"));
  return matches;
}

std::string flow_match(size_t fault, const PacketFilter& filter, bool to_server) {
  if (filter.flows == "all") return "";
  return fmt::format("{} {} @born_{}", to_server ? kFlowToServer : kFlowToClient,
                     filter.flows == "new" ? "" : "!=", fault);
}

}  // namespace

void keep_flows_for_good() {
  const NetNamespace here = NetNamespace::current();
  for (const char* state :
       {"established", "unacknowledged", "max_retrans", "fin_wait", "close_wait", "last_ack", "close"}) {
    here.set(fmt::format("net.netfilter.nf_conntrack_tcp_timeout_{}", state), std::to_string(20 * 24 * 3600));
  }
  here.set("net.netfilter.nf_conntrack_tcp_be_liberal", "1");
}

Firewall::Firewall(size_t servers)
    : has_links_between_servers_(servers > 1), conntrack_(open_netlink(NETLINK_NETFILTER)) {
  // A SYN starts a new connection, even on the ports of one that was forgotten.
  std::string commands = fmt::format(
      "add table ip lab\n"
      "add chain ip lab forward {{ type filter hook forward priority 0; }}\n"
      "add rule ip lab forward {} ct mark set 0\n"
      "add chain ip lab detour\n"
      "add rule ip lab forward jump detour\n"
      "add chain ip lab faults\n"
      "add rule ip lab forward jump faults\n",
      kIsSyn);
  // No packet reaches this chain. It loads the kernel's modules now, so that no fault has to wait for one.
  commands += fmt::format(
      "add chain ip lab preload\n"
      "add rule ip lab preload meta l4proto tcp log group {} reject with tcp reset\n",
      kLogGroup);
  nftables_.run(commands);
  keep_flows_for_good();
  forget(0, Flow{0, 1, 1});
}

void Firewall::take_aside(bool requests, const std::set<Flow>& replies) {
  Names matches;
  if (requests) matches.push_back(fmt::format(R"(iifname "{}" meta l4proto tcp)", Network::kClientLink));
  for (const Flow& flow : replies) {
    matches.push_back(fmt::format(R"(oifname "{}" ip saddr {} tcp dport {})", Network::kClientLink,
                                  dotted(server_address(flow.server)), flow.client_port));
  }
  std::string commands = "flush chain ip lab detour\n";
  for (const std::string& match : matches) {
    commands += fmt::format("add rule ip lab detour {} ip ttl != {} log prefix \"0\" group {} drop\n", match,
                            kResentTtl - 1, kDetourGroup);
  }
  nftables_.run(commands);
}

void Firewall::add_rules(size_t fault, const PacketFilter& filter, const std::string& statements) {
  const std::string add = fmt::format("add rule ip lab fault_{}", fault);
  std::string commands;
  for (size_t each = chains_; each <= fault; ++each)
    commands += fmt::format("add chain ip lab fault_{0}\nadd rule ip lab faults jump fault_{0}\n", each);
  if (filter.flows != "all") {
    // The kernel sweeps a set every second, which slows the warp clock; so none is made unless needed, or
    // made large.
    commands += fmt::format(
        "add set ip lab born_{} {{ type ipv4_addr . inet_service . ipv4_addr; flags dynamic; }}\n", fault);
    commands += fmt::format("{} {} add @born_{} {{ {} }}\n", add, kIsSyn, fault, kFlowToServer);
  }
  for (const bool to_server : {true, false}) {
    if (!(to_server ? filter.to_server : filter.to_client)) continue;
    for (const std::string& link : link_matches(filter, to_server, has_links_between_servers_)) {
      commands += fmt::format("{} {} meta l4proto tcp {} {} {}\n", add, link,
                              flow_match(fault, filter, to_server), filter.only, statements);
    }
  }
  nftables_.run(commands);
  chains_ = std::max(chains_, fault + 1);
}

void Firewall::block(size_t fault, const PacketFilter& filter, Action action) {
  add_rules(fault, filter,
            fmt::format("log prefix \"{}\" group {} {}", fault, kLogGroup, kVerdicts.at(action)));
}

void Firewall::mark(size_t fault, const PacketFilter& filter, uint32_t bit) {
  add_rules(fault, filter, fmt::format("counter meta mark set meta mark | {}", bit));
}

long long Firewall::marked(size_t fault) {
  std::istringstream words(nftables_.run(fmt::format("list chain ip lab fault_{}\n", fault)));
  long long total = 0;
  for (std::string word; words >> word;) {
    if (long long count = 0; word == "packets" && words >> count) total += count;
  }
  return total;
}

void Firewall::treat_marked(uint32_t mark, const std::string& statements) {
  const std::string emptied =
      treated_marks_.insert(mark).second
          ? fmt::format("add chain ip lab mark_{0}\nadd rule ip lab forward meta mark {0} jump mark_{0}",
                        mark)
          : fmt::format("flush chain ip lab mark_{}", mark);
  nftables_.run(fmt::format("{}\nadd rule ip lab mark_{} {}\n", emptied, mark, statements));
}

void Firewall::clear(size_t fault) {
  nftables_.run(fmt::format("flush chain ip lab fault_{}\n", fault));
}

void Firewall::block_forgotten(size_t fault, PacketFilter filter, Action action) {
  filter.flows = "all";
  filter.only = fmt::format("ct mark {}", fault + 1);
  block(fault, filter, action);
}

bool Firewall::forget(size_t fault, const Flow& flow) {
  const Owned<nfnl_ct> entry(nfnl_ct_alloc(), nfnl_ct_put);
  nfnl_ct_set_family(entry.get(), AF_INET);
  nfnl_ct_set_proto(entry.get(), IPPROTO_TCP);
  nfnl_ct_set_src(entry.get(), 0, netlink_address(flow.client_address()).get());
  nfnl_ct_set_dst(entry.get(), 0, netlink_address(server_address(flow.server)).get());
  nfnl_ct_set_src_port(entry.get(), 0, flow.client_port);
  nfnl_ct_set_dst_port(entry.get(), 0, flow.server_port);
  nfnl_ct_set_mark(entry.get(), fault + 1);
  const int result = nfnl_ct_add(conntrack_.get(), entry.get(), 0);
  if (result != -NLE_OBJ_NOTFOUND) netlink_checked(result, "mark a flow in conntrack");
  return result >= 0;
}

}  // namespace poolchaos
