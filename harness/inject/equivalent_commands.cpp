#include <fmt/format.h>

#include <algorithm>

#include "harness/inject/host_network.hpp"
#include "harness/inject/injection.hpp"

namespace poolchaos {
namespace {

struct ScriptStep {
  std::string command;
  /// Empty if there is nothing to undo, or if undoing an earlier step does it.
  std::string undo;
};
using Script = std::vector<ScriptStep>;

/// Until the steps are over a signal is only noted, so that none falls between a step and its undoing.
constexpr std::string_view kScriptStart = R"sh(#!/bin/sh
# Undoes the steps that it has taken when the time is up, when a step fails, and when it is interrupted.
undoing= stopped= sleeper=
step() { [ -z "$stopped" ] && (trap '' HUP INT QUIT TERM; "$@") || exit; }
undo() { undoing="$1; $undoing"; }
trap 'status=${stopped:-$?}; trap "" HUP INT QUIT PIPE TERM; [ -z "$sleeper" ] || kill -KILL $sleeper 2>/dev/null || :
  set +e; eval "$undoing"; exit $status' EXIT
for signal in 1 2 3 15; do trap "stopped=$((128 + signal)); [ -z \"\$sleeper\" ] || exit" $signal; done
)sh";

Script filter_script(const Injection& injection) {
  Script script;
  for (const std::string& address : injection.addresses) {
    const auto add = [&](const char* chain, bool to_server) {
      const std::string rule = fmt::format(
          "{0} -p tcp -{1} {2} --{1}port {3} {4}", chain, to_server ? 'd' : 's', address, injection.port,
          injection.kind == "drop" ? "-j DROP" : "--tcp-flags RST NONE -j REJECT --reject-with tcp-reset");
      const char* program = is_ipv6(address) ? "ip6tables" : "iptables";
      script.push_back({fmt::format("{} -I {}", program, rule), fmt::format("{} -D {}", program, rule)});
    };
    for (const bool is_forwarded : {false, true}) {
      if (injection.to_server) add(is_forwarded ? "FORWARD" : "OUTPUT", true);
      if (injection.to_client) add(is_forwarded ? "FORWARD" : "INPUT", false);
    }
    if (injection.kind == "reset")
      script.push_back(
          {fmt::format("ss -Ktn dst {}:{}", is_ipv6(address) ? shell_word("[" + address + "]") : address,
                       injection.port)});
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
    script.push_back({fmt::format("tc qdisc add {} root handle 1: htb default 0", device),
                      fmt::format("tc qdisc del {} root handle 1:", device)});
    script.push_back({fmt::format(
        "tc class add {} parent 1: classid 1:1 htb rate 30gbit burst 16m cburst 16m quantum 65536", device)});
    script.push_back({fmt::format("tc qdisc add {} parent 1:1 netem {}", device, netem)});
    for (const std::string& address : injection.addresses) {
      script.push_back(
          {fmt::format("tc filter add {0} parent 1: protocol {1} u32 match {2} dst {3} match {2} protocol 6 "
                       "0xff match {2} dport {4} 0xffff flowid 1:1",
                       device, is_ipv6(address) ? "ipv6" : "ip", is_ipv6(address) ? "ip6" : "ip", address,
                       injection.port)});
    }
  }
  return script;
}

}  // namespace

std::string equivalent_commands(const Injection& injection, const std::string& prefix) {
  std::string text(kScriptStart);
  for (const ScriptStep& step :
       injection.kind == "shape" ? shaping_script(injection) : filter_script(injection)) {
    text += fmt::format("step {}{}\n", prefix, step.command);
    if (!step.undo.empty()) text += fmt::format("undo {}\n", shell_word(prefix + step.undo));
  }
  return text +
         fmt::format("sleep {:g} & sleeper=$!\n[ -n \"$stopped\" ] || {{ wait $sleeper; sleeper=; }}\n",
                     to_seconds(injection.length));
}

}  // namespace poolchaos
