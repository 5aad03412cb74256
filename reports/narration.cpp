#include "reports/narration.hpp"

#include <fmt/core.h>

#include "harness/checks/evidence.hpp"

namespace poolchaos {
namespace {

std::optional<std::string> narrate_close(const Json& event, const History& history) {
  const int id = event.at("connection");
  const Connection& connection = history.connections.at(id);
  if (connection.closed_how == "kernel_gave_up") {
    return fmt::format("the kernel gave up on connection {} after {}", id,
                       event.at("timer") == "keepalive"
                           ? counted(connection.keepalive_probes, "keepalive probe")
                           : counted(connection.retransmissions, "retransmission"));
  }
  if (connection.closed_how == "firewall_reset") return fmt::format("the firewall reset connection {}", id);
  if (connection.closed_how == "server_reset")
    return fmt::format("server {} reset connection {}", connection.server, id);
  return std::nullopt;
}

}  // namespace

std::optional<std::string> narrate(const Json& event, const History& history) {
  constexpr Duration kWorthTelling = 1s;
  const std::string kind = event.at("event");
  if (kind == "fault_installed" || kind == "fault_healed") {
    const std::string name = event.at("name");
    const std::string what = event.at("kind");
    return fmt::format("fault {}{} {}", name, name == what ? "" : " (" + what + ")",
                       kind == "fault_healed" ? "heals" : "begins");
  }
  if (kind == "connection_forgotten")
    return fmt::format("the firewall forgot connection {}", event.at("connection").get<int>());
  if (kind == "connection_closed") return narrate_close(event, history);
  if (kind != "timeout" && kind != "call_end") return std::nullopt;
  const Call& call = history.calls.at(event.at("call").get<size_t>() - 1);
  if (kind == "timeout")
    return fmt::format("{}: the {} timeout fired", label(call), event.at("layer").get<std::string>());
  if (!call.error && history.duration_of(call) < kWorthTelling) return std::nullopt;
  return fmt::format("{} {}", label(call), fate(history, call));
}

}  // namespace poolchaos
