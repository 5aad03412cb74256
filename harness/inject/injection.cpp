#include "harness/inject/injection.hpp"

#include <poll.h>
#include <sys/wait.h>

#include <list>
#include <random>

#include "harness/base/error.hpp"
#include "harness/inject/host_network.hpp"
#include "harness/lab/network/nftables.hpp"
#include "harness/lab/network/traffic_control.hpp"
#include "harness/os/cache.hpp"

namespace poolchaos {
namespace {

/// A table of its own, which goes when its netlink socket does. Its rules match only the addresses in its
/// sets, and those expire.
std::string injection_rules(const Injection& injection) {
  const std::string table = fmt::format("inet poolchaos_{:08x}", std::random_device()());
  std::string rules = fmt::format("create table {} {{ flags owner; }}\n", table);
  for (const char* hook : {"output", "forward", "input"})
    rules += fmt::format("add chain {0} {1} {{ type filter hook {1} priority -1; }}\n", table, hook);
  const std::string action = injection.kind == "drop"    ? "drop"
                             : injection.kind == "reset" ? "tcp flags & rst == 0 reject with tcp reset"
                                                         : "meta priority set 1:1";
  for (size_t i = 0; i < injection.addresses.size(); ++i) {
    const std::string& address = injection.addresses[i];
    const char* family = is_ipv6(address) ? "ip6" : "ip";
    rules += fmt::format("add set {} to_{} {{ type ipv{}_addr; flags timeout; }}\n", table, i,
                         is_ipv6(address) ? 6 : 4);
    rules += fmt::format("add element {} to_{} {{ {} timeout {}s{}ms }}\n", table, i, address,
                         injection.length / 1s, injection.length % 1s / 1ms);
    for (const char* hook :
         injection.to_server ? std::vector{"output", "forward"} : std::vector<const char*>())
      rules += fmt::format("add rule {} {} {} daddr @to_{} tcp dport {} {}\n", table, hook, family, i,
                           injection.port, action);
    for (const char* hook :
         injection.to_client ? std::vector{"input", "forward"} : std::vector<const char*>())
      rules += fmt::format("add rule {} {} {} saddr @to_{} tcp sport {} {}\n", table, hook, family, i,
                           injection.port, action);
  }
  return rules;
}

/// Netem on a link, until this object goes. A process of its own removes it, so that a kill leaves none
/// behind.
class InjectedQueue {
 public:
  InjectedQueue(int link, const Injection& injection) {
    if (has_configured_queue(link))
      throw Error("{} has a queue configured, which shaping would replace; see `tc qdisc show`",
                  link_name(link));
    const Owned<nl_sock> socket = open_netlink(NETLINK_ROUTE);
    if (!add_sorting_root(socket.get(), link))
      throw Error("this kernel has no HTB queue; try `modprobe sch_htb`");
    try {
      if (!add_netem_class(socket.get(), link, 1, injection.quality))
        throw Error("this kernel has no netem; try `modprobe sch_netem`");
      start_janitor(link, injection.length + injection.quality.delay + injection.quality.jitter);
    } catch (const Error&) {
      remove_sorting_root(socket.get(), link);
      throw;
    }
  }
  InjectedQueue(const InjectedQueue&) = delete;

  ~InjectedQueue() {
    alive_ = Fd();
    ::waitpid(janitor_, nullptr, 0);
  }

 private:
  void start_janitor(int link, Duration limit) {
    Pipe pipe = make_pipe();
    janitor_ = checked(::fork(), "start a process");
    if (janitor_ != 0) {
      alive_ = std::move(pipe.write);
      return;
    }
    ::setsid();
    ::dup2(pipe.read.get(), STDIN_FILENO);
    ::close_range(1, ~0U, 0);
    pollfd parent{STDIN_FILENO, POLLIN, 0};
    ::poll(&parent, 1, static_cast<int>(to_milliseconds(limit + 1s)));
    remove_sorting_root(open_netlink(NETLINK_ROUTE).get(), link);
    ::_exit(0);
  }

  pid_t janitor_ = -1;
  Fd alive_;
};

}  // namespace

void inject(const Injection& injection, const Callback& on_begun) {
  std::list<InjectedQueue> queues;
  for (const int link : injection.kind == "shape" ? links_towards(injection.addresses) : std::set<int>())
    queues.emplace_back(link, injection);
  Nftables netfilter;
  netfilter.run(injection_rules(injection));
  const Instant end = now() + injection.length;
  if (injection.kind == "reset" && !abort_connections(injection.addresses, injection.port))
    announce("this kernel cannot abort open connections, so each is reset when it next sends");
  on_begun();
  // Removing a queue would lose the packets that it still holds.
  EventLoop().run_until([] { return false; },
                        end + injection.quality.delay + injection.quality.jitter - now());
}

}  // namespace poolchaos
