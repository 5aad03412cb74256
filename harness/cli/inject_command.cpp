#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/syscall.h>

#include <iostream>

#include "harness/base/error.hpp"
#include "harness/base/pattern.hpp"
#include "harness/cli/arguments.hpp"
#include "harness/cli/commands.hpp"
#include "harness/inject/host_network.hpp"
#include "harness/inject/injection.hpp"
#include "harness/scenario/quantity.hpp"

namespace poolchaos {
namespace {

constexpr Duration kLongestInjection = 24h;

Arguments inject_arguments() {
  Arguments arguments(
      "Usage: poolchaos inject drop|reset|shape --to HOST:PORT --for TIME [OPTIONS]\n\n"
      "Disturbs the TCP traffic to one destination on this host, or in a network namespace, for a staging "
      "machine.\n"
      "It needs root, touches no other traffic or rules, and ends no later than asked, even if it is killed.",
      "Examples:\n"
      "  sudo poolchaos inject drop --to db.staging:5432 --for 2m\n"
      "  poolchaos inject shape --to 10.0.3.7:3306 --delay 200ms --loss 2% --for 10m --dry-run");
  arguments.option("to", "HOST:PORT", "the destination; every address that the name has now");
  arguments.option("for", "TIME", "how long, up to 24h");
  arguments.option("netns", "NAME|PATH", "act in this network namespace, such as /proc/PID/ns/net");
  arguments.one_of("direction", {"both", "to_server", "to_client"}, "drop: which packets (default: both)");
  arguments.option("delay", "TIME", "shape: hold each outgoing packet back");
  arguments.option("jitter", "TIME", "shape: vary that by up to this much");
  arguments.option("loss", "PERCENT", "shape: lose this share of them");
  arguments.option("rate", "RATE", "shape: let this much out, such as 2Mbit");
  arguments.flag("dry-run", "change nothing, and print the equivalent iptables and tc commands");
  return arguments;
}

Injection injection_from(const Arguments& arguments) {
  const Names kinds{"drop", "reset", "shape"};
  if (arguments.operands().size() != 1 || !contains(kinds, arguments.operands().front()))
    throw Error("say drop, reset or shape; see `poolchaos inject --help`");
  Injection injection{.kind = arguments.operands().front(), .length = arguments.duration("for").value_or(0s)};
  if (injection.length < 1ms || injection.length > kLongestInjection)
    throw Error("say how long with --for, from 1ms to 24h");
  const std::string to = arguments.text("to").value_or("");
  const Match parts = Pattern(R"(^(?:\[([^\]]{1,255})\]|([^:]{1,255})):([0-9]{1,5})$)").find(to);
  if (!parts || std::stoi(parts[3]) < 1 || std::stoi(parts[3]) > UINT16_MAX)
    throw Error("say where with --to HOST:PORT, such as db.staging:5432 or [fd00::7]:3306");
  injection.port = std::stoi(parts[3]);

  if (arguments.has("direction") && injection.kind != "drop") throw Error("--direction goes with drop");
  const std::string direction = arguments.text("direction").value_or("both");
  injection.to_server = direction != "to_client";
  injection.to_client = injection.kind == "drop" && direction != "to_server";
  Json link = Json::object();
  for (const char* key : {"delay", "jitter", "loss", "rate"}) {
    if (arguments.has(key) && injection.kind != "shape") throw Error("--{} goes with shape", key);
    if (arguments.has(key)) link[key] = *arguments.text(key);
  }
  if (injection.kind == "shape")
    injection.quality = read_link_quality(Node(Document::of(link, "the command line")));
  injection.addresses = addresses_of(parts[parts.has(1) ? 1 : 2]);
  return injection;
}

bool may_change_the_network() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  return ::syscall(SYS_capget, &header, sets.data()) == 0 && (sets[0].effective & (1U << CAP_NET_ADMIN)) != 0;
}

}  // namespace

int inject_command(const Names& words) {
  Arguments arguments = inject_arguments();
  if (!arguments.parse(words)) return 0;
  const Injection injection = injection_from(arguments);
  const bool is_dry = arguments.has("dry-run");
  if (!is_dry && !may_change_the_network())
    throw Error("inject needs root; --dry-run shows what it would do");
  std::string prefix;
  if (const auto name = arguments.text("netns")) {
    const Path path = name->find('/') != std::string::npos ? *name : "/run/netns/" + *name;
    const Fd network = open_file(path, O_RDONLY);
    // Of the dry runs, only shape's must look inside, for the route.
    if (!is_dry || injection.kind == "shape")
      checked(::setns(network.get(), CLONE_NEWNET), "enter the network namespace " + path.string());
    prefix = fmt::format("nsenter --net={} ", shell_word(path));
  }
  if (is_dry) {
    std::cout << equivalent_commands(injection, prefix);
    return 0;
  }
  inject(injection, [&] {
    std::cout << fmt::format("{} is in force on port {} of {}, for {}\n", injection.kind, injection.port,
                             join(injection.addresses), describe(injection.length))
              << std::flush;
  });
  std::cout << injection.kind << " has healed\n";
  return 0;
}

}  // namespace poolchaos
