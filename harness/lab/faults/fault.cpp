#include "harness/lab/faults/fault.hpp"

namespace poolchaos {

Fault::Fault(const FaultSpec& spec, const Scenario& scenario)
    : source_(spec.source),
      packets_{
          .flows = spec.scope.flows, .to_server = spec.scope.to_server, .to_client = spec.scope.to_client},
      servers_(scenario.server_positions(spec.scope.servers)) {
  for (size_t each = 0; spec.scope.server.empty() && each < scenario.servers.size(); ++each) {
    if (!spec.scope.has(scenario.servers[each].name)) packets_.spared.push_back(each);
  }
  if (!spec.scope.server.empty()) packets_.server = servers_.front();
  if (const std::string& peer = spec.scope.peer; !peer.empty())
    packets_.peer =
        peer == kClientSide ? kClientAddress : server_address(scenario.server_positions({peer}).front());
}

std::unique_ptr<Fault> make_fault(const FaultSpec& spec, const Scenario& scenario) {
  return KnownFault::under(spec.kind->name)(spec, scenario);
}

}  // namespace poolchaos
