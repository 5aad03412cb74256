#include "harness/lab/network/traffic_control.hpp"

#include <linux/pkt_sched.h>
#include <netlink/route/class.h>
#include <netlink/route/qdisc.h>
#include <netlink/route/qdisc/htb.h>

namespace poolchaos {
namespace {

bool is_known_queue(int result) {
  if (result != -NLE_OBJ_NOTFOUND) netlink_checked(result, "add a queue");
  return result >= 0;
}

void describe_htb(rtnl_tc* object, int link, uint32_t parent, uint32_t handle) {
  rtnl_tc_set_ifindex(object, link);
  rtnl_tc_set_parent(object, parent);
  rtnl_tc_set_handle(object, handle);
  rtnl_tc_set_kind(object, "htb");
}

Owned<rtnl_qdisc> sorting_root(int link) {
  Owned<rtnl_qdisc> root(rtnl_qdisc_alloc(), rtnl_qdisc_put);
  describe_htb(TC_CAST(root.get()), link, TC_H_ROOT, kSortingRoot);
  rtnl_htb_set_defcls(root.get(), 0);
  return root;
}

}  // namespace

bool add_sorting_root(nl_sock* socket, int link) {
  return is_known_queue(rtnl_qdisc_add(socket, sorting_root(link).get(), NLM_F_CREATE | NLM_F_EXCL));
}

void remove_sorting_root(nl_sock* socket, int link) {
  rtnl_qdisc_delete(socket, sorting_root(link).get());
}

bool add_netem_class(nl_sock* socket, int link, uint32_t number, const LinkQuality& quality) {
  const Owned<rtnl_class> leaf(rtnl_class_alloc(), rtnl_class_put);
  describe_htb(TC_CAST(leaf.get()), link, kSortingRoot, kSortingRoot | number);
  rtnl_htb_set_rate(leaf.get(), UINT32_MAX);
  rtnl_htb_set_rbuffer(leaf.get(), 1 << 24);
  rtnl_htb_set_cbuffer(leaf.get(), 1 << 24);
  rtnl_htb_set_quantum(leaf.get(), 1 << 16);
  netlink_checked(rtnl_class_add(socket, leaf.get(), NLM_F_CREATE), "add a traffic class");

  // libnl's own netem object has no rate, and no delay above 35 minutes.
  tcmsg header{.tcm_ifindex = link, .tcm_parent = kSortingRoot | number};
  tc_netem_qopt basics{.limit = ShapingBackend::kQueueLength,
                       .loss = static_cast<uint32_t>(quality.loss * UINT32_MAX)};
  const tc_netem_rate rate{.rate = static_cast<uint32_t>(quality.rate)};
  const Owned<nl_msg> options(nlmsg_alloc(), nlmsg_free);
  nlmsg_append(options.get(), &basics, sizeof basics, NLMSG_ALIGNTO);
  nla_put_s64(options.get(), TCA_NETEM_LATENCY64, std::chrono::nanoseconds(quality.delay).count());
  nla_put_s64(options.get(), TCA_NETEM_JITTER64, std::chrono::nanoseconds(quality.jitter).count());
  nla_put(options.get(), TCA_NETEM_RATE, sizeof rate, &rate);
  nl_msg* message = nlmsg_alloc_simple(RTM_NEWQDISC, NLM_F_CREATE | NLM_F_EXCL);
  nlmsg_append(message, &header, sizeof header, NLMSG_ALIGNTO);
  nla_put_string(message, TCA_KIND, "netem");
  nla_put(message, TCA_OPTIONS, nlmsg_datalen(nlmsg_hdr(options.get())),
          nlmsg_data(nlmsg_hdr(options.get())));
  return is_known_queue(nl_send_sync(socket, message));
}

}  // namespace poolchaos
