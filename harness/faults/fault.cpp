#include "harness/faults/fault.hpp"

#include <algorithm>

namespace poolchaos {

FaultKind drop_fault();
FaultKind idle_kill_fault();
FaultKind reset_fault();
FaultKind dns_flip_fault();
FaultKind shape_fault();
FaultKind dns_fail_fault();
FaultKind mtu_fault();
FaultKind freeze_fault();
FaultKind stall_fault();
FaultKind crash_fault();
FaultKind restart_fault();
FaultKind read_only_fault();
FaultKind kill_connections_fault();
FaultKind notify_fault();
FaultKind shutdown_fault();

const std::vector<FaultKind>& fault_kinds() {
  static const std::vector<FaultKind> kinds{
      drop_fault(),
      idle_kill_fault(),
      reset_fault(),
      dns_flip_fault(),
      shape_fault(),
      dns_fail_fault(),
      mtu_fault(),
      freeze_fault(),
      stall_fault(),
      crash_fault(),
      restart_fault(),
      read_only_fault(),
      kill_connections_fault(),
      notify_fault(),
      shutdown_fault(),
  };
  return kinds;
}

std::unique_ptr<Fault> make_fault(const FaultSpec& spec, const Scenario& scenario) {
  const auto is_named = [&](const FaultKind& kind) { return kind.name == spec.kind; };
  return std::find_if(fault_kinds().begin(), fault_kinds().end(), is_named)->make(spec, scenario);
}

LabNeeds lab_needs_of(const Scenario& scenario) {
  LabNeeds needs{.relay = scenario.first_server(ServerSpec::Kind::external) != nullptr};
  for (const FaultSpec& spec : scenario.faults) make_fault(spec, scenario)->add_needs(needs);
  return needs;
}

PacketFilter packets_in_scope(const FaultSpec& spec, const Scenario& scenario) {
  PacketFilter filter{
      .flows = spec.scope.flows, .to_server = spec.scope.to_server, .to_client = spec.scope.to_client};
  if (!spec.scope.server.empty()) filter.server = scenario.server_positions({spec.scope.server}).front();
  return filter;
}

std::vector<size_t> servers_in_scope(const FaultSpec& spec, const Scenario& scenario) {
  return scenario.server_positions(spec.scope.server.empty() ? scenario.server_names()
                                                             : Names{spec.scope.server});
}

}  // namespace poolchaos
