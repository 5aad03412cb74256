#include "harness/lab/netem.hpp"

#include <linux/pkt_sched.h>
#include <netlink/route/class.h>
#include <netlink/route/qdisc.h>
#include <netlink/route/qdisc/htb.h>

#include "harness/base/error.hpp"
#include "harness/lab/network.hpp"

namespace poolchaos {
namespace {

constexpr uint32_t kRootQdisc = 1U << 16;

/// Each link has an HTB root that limits nothing and only sorts: a packet whose priority names a class goes
/// through that class's netem, and any other goes straight out.
class Netem : public ShapingBackend {
 public:
  Netem(Firewall& firewall, size_t servers) : firewall_(firewall), links_(servers + 1) {}

  /// False if the kernel lacks netem or HTB.
  bool set_up() {
    for (size_t link = 0; link < links_; ++link) {
      const Owned<rtnl_qdisc> root(rtnl_qdisc_alloc(), rtnl_qdisc_put);
      describe_htb(TC_CAST(root.get()), link, TC_H_ROOT, kRootQdisc);
      rtnl_htb_set_defcls(root.get(), 0);
      if (!is_known(rtnl_qdisc_add(socket_.get(), root.get(), NLM_F_CREATE))) return false;
    }
    return is_known(add_queue(0, ++last_class_, {}));
  }

  std::string name() const override { return "netem"; }

  void add_class(uint32_t mark, const LinkQuality& quality) override {
    ++last_class_;
    for (size_t link = 0; link < links_; ++link)
      netlink_checked(add_queue(link, last_class_, quality), "add a netem queue");
    firewall_.treat_marked(mark, fmt::format("meta priority set 1:{:x}", last_class_));
  }

 private:
  static bool is_known(int result) {
    if (result != -NLE_OBJ_NOTFOUND) netlink_checked(result, "add a queue to the router");
    return result >= 0;
  }

  static void describe_htb(rtnl_tc* object, size_t link, uint32_t parent, uint32_t handle) {
    rtnl_tc_set_ifindex(object, Network::router_link_index(link));
    rtnl_tc_set_parent(object, parent);
    rtnl_tc_set_handle(object, handle);
    rtnl_tc_set_kind(object, "htb");
  }

  int add_queue(size_t link, uint32_t number, const LinkQuality& quality) {
    const Owned<rtnl_class> leaf(rtnl_class_alloc(), rtnl_class_put);
    describe_htb(TC_CAST(leaf.get()), link, kRootQdisc, kRootQdisc | number);
    rtnl_htb_set_rate(leaf.get(), UINT32_MAX);
    rtnl_htb_set_rbuffer(leaf.get(), 1 << 24);
    rtnl_htb_set_cbuffer(leaf.get(), 1 << 24);
    rtnl_htb_set_quantum(leaf.get(), 1 << 16);
    netlink_checked(rtnl_class_add(socket_.get(), leaf.get(), NLM_F_CREATE), "add a traffic class");

    // libnl's own netem object has no rate, and no delay above 35 minutes.
    tcmsg header{.tcm_ifindex = Network::router_link_index(link), .tcm_parent = kRootQdisc | number};
    const tc_netem_qopt basics{.limit = kQueueLength,
                               .loss = static_cast<uint32_t>(quality.loss * UINT32_MAX)};
    const tc_netem_rate rate{.rate = static_cast<uint32_t>(quality.rate)};
    const Owned<nl_msg> options(nlmsg_alloc(), nlmsg_free);
    nlmsg_append(options.get(), const_cast<tc_netem_qopt*>(&basics), sizeof basics, NLMSG_ALIGNTO);
    nla_put_s64(options.get(), TCA_NETEM_LATENCY64, std::chrono::nanoseconds(quality.delay).count());
    nla_put_s64(options.get(), TCA_NETEM_JITTER64, std::chrono::nanoseconds(quality.jitter).count());
    nla_put(options.get(), TCA_NETEM_RATE, sizeof rate, &rate);
    nl_msg* message = nlmsg_alloc_simple(RTM_NEWQDISC, NLM_F_CREATE | NLM_F_EXCL);
    nlmsg_append(message, &header, sizeof header, NLMSG_ALIGNTO);
    nla_put_string(message, TCA_KIND, "netem");
    nla_put(message, TCA_OPTIONS, nlmsg_datalen(nlmsg_hdr(options.get())),
            nlmsg_data(nlmsg_hdr(options.get())));
    return nl_send_sync(socket_.get(), message);
  }

  Firewall& firewall_;
  size_t links_;
  uint32_t last_class_ = 0;
  Owned<nl_sock> socket_ = open_netlink(NETLINK_ROUTE);
};

}  // namespace

std::unique_ptr<ShapingBackend> try_netem(Firewall& firewall, size_t servers) {
  auto netem = std::make_unique<Netem>(firewall, servers);
  return netem->set_up() ? std::move(netem) : nullptr;
}

}  // namespace poolchaos
