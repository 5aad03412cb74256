#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "harness/lab/network/nftables.hpp"

namespace poolchaos {

/// Which forwarded packets a rule hits.
struct PacketFilter {
  /// Only this server's links, whichever end opened the connection.
  std::optional<size_t> server;
  /// "all", "existing" or "new": flows count as new if their SYN comes while the rule is in force.
  std::string flows = "all";
  bool to_server = true;
  bool to_client = true;
  /// A further nftables match.
  std::string only;
  /// Only the server's link to this address.
  std::optional<Address> peer;
  /// Servers whose connections it leaves alone.
  std::vector<size_t> spared;

  /// Whether it is about that connection, which is or is not new.
  bool covers(const Flow& flow, bool is_new) const {
    const Address other_end =
        server == flow.server ? flow.as_dialled().client_address() : server_address(flow.server);
    return std::ranges::count(spared, flow.server) == 0 &&
           (!server || server == flow.server || server == flow.opener) && (!peer || peer == other_end) &&
           (flows == "all" || (flows == "new") == is_new);
  }
};

/// In the calling thread's namespace. A mark or a translation in conntrack must outlive any hang, whatever
/// state its flow is in.
void keep_flows_for_good();

/// The router's netfilter rules. Each fault has a chain of its own, in file order, so faults heal
/// independently and a packet is put down to the first that hits it. Each change is atomic, and in force on
/// return.
class Firewall {
 public:
  enum class Action { drop, reset, host_unreachable, port_unreachable, prohibited };

  /// The NFLOG group that gets each packet that is hit, with the fault's number as its prefix.
  static constexpr int kLogGroup = 1;
  /// The group that hands packets to the delay line.
  static constexpr int kDelayGroup = 2;

  /// The group that gets the packets that are taken aside.
  static constexpr int kDetourGroup = 3;

  explicit Firewall(size_t servers);

  /// Takes packets aside before any fault sees them: all that the client sends if `requests`, and what the
  /// servers send on those flows. It replaces the earlier choice.
  void take_aside(bool requests, const std::set<Flow>& replies);

  /// `reset` answers the packet's sender with an RST, and the later ones with ICMP.
  void block(size_t fault, const PacketFilter& filter, Action action);
  void clear(size_t fault);

  /// Sets `bit` in the mark of these packets, until clear().
  void mark(size_t fault, const PacketFilter& filter, uint32_t bit);
  /// How many packets mark() has hit.
  long long marked(size_t fault);
  /// Runs nftables statements on the packets that have exactly this mark, once every fault has let them pass.
  /// They replace any earlier ones.
  void treat_marked(uint32_t mark, const std::string& statements);

  /// Blocks the flows that forget() names for this fault, from then on and for good.
  void block_forgotten(size_t fault, PacketFilter filter, Action action);
  /// False if the router has no such flow any more.
  bool forget(size_t fault, const Flow& flow);

 private:
  void add_rules(size_t fault, const PacketFilter& filter, const std::string& statements);

  bool has_links_between_servers_;
  std::set<uint32_t> treated_marks_;
  /// How many faults have their chain.
  size_t chains_ = 0;
  Nftables nftables_;
  Owned<nl_sock> conntrack_;
};

}  // namespace poolchaos
