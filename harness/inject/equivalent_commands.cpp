#include <fmt/core.h>

#include <algorithm>

#include "harness/inject/host_network.hpp"
#include "harness/inject/injection.hpp"

namespace poolchaos {
namespace {

struct Script {
  Names begin;
  Names end;
};

Script filter_script(const Injection& injection) {
  Script script;
  for (const std::string& address : injection.addresses) {
    const auto add = [&](const char* chain, bool to_server) {
      const std::string rule = fmt::format(
          "{0} -p tcp -{1} {2} --{1}port {3} {4}", chain, to_server ? 'd' : 's', address, injection.port,
          injection.kind == "drop" ? "-j DROP" : "--tcp-flags RST NONE -j REJECT --reject-with tcp-reset");
      const char* program = is_ipv6(address) ? "ip6tables" : "iptables";
      script.begin.push_back(fmt::format("{} -I {}", program, rule));
      script.end.push_back(fmt::format("{} -D {}", program, rule));
    };
    for (const bool is_forwarded : {false, true}) {
      if (injection.to_server) add(is_forwarded ? "FORWARD" : "OUTPUT", true);
      if (injection.to_client) add(is_forwarded ? "FORWARD" : "INPUT", false);
    }
    if (injection.kind == "reset")
      script.begin.push_back(fmt::format(
          "ss -Ktn dst {}:{}", is_ipv6(address) ? shell_word("[" + address + "]") : address, injection.port));
  }
  return script;
}

Script shaping_script(const Injection& injection) {
  const LinkQuality& quality = injection.quality;
  std::string netem = fmt::format("limit {} delay {}us {}us", ShapingBackend::kQueueLength,
                                  quality.delay.count(), quality.jitter.count());
  if (quality.loss > 0) netem += fmt::format(" loss {:g}%", quality.loss * 100);
  if (quality.rate > 0) netem += fmt::format(" rate {}bps", quality.rate);
  Script script;
  for (const int link : links_towards(injection.addresses)) {
    const std::string device = "dev " + shell_word(link_name(link));
    script.begin.insert(
        script.begin.end(),
        {fmt::format("tc qdisc add {} root handle 1: htb default 0", device),
         fmt::format(
             "tc class add {} parent 1: classid 1:1 htb rate 30gbit burst 16m cburst 16m quantum 65536",
             device),
         fmt::format("tc qdisc add {} parent 1:1 netem {}", device, netem)});
    for (const std::string& address : injection.addresses) {
      script.begin.push_back(
          fmt::format("tc filter add {0} parent 1: protocol {1} u32 match {2} dst {3} match {2} protocol 6 "
                      "0xff match {2} dport {4} 0xffff flowid 1:1",
                      device, is_ipv6(address) ? "ipv6" : "ip", is_ipv6(address) ? "ip6" : "ip", address,
                      injection.port));
    }
    script.end.push_back(fmt::format("tc qdisc del {} root handle 1:", device));
  }
  return script;
}

}  // namespace

std::string equivalent_commands(const Injection& injection, const std::string& prefix) {
  const Script script = injection.kind == "shape" ? shaping_script(injection) : filter_script(injection);
  return fmt::format("{0}{1}\nsleep {2:g}\n{0}{3}\n", prefix, join(script.begin, "\n" + prefix),
                     to_seconds(injection.length), join(script.end, "\n" + prefix));
}

std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char each) {
    return std::isalnum(each) != 0 ||
           std::string_view("/._-").find(static_cast<char>(each)) != std::string_view::npos;
  };
  return std::ranges::all_of(text, is_plain) ? text : "'" + replaced(text, "'", R"('\'')") + "'";
}

}  // namespace poolchaos
