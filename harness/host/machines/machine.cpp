#include "harness/host/machines/machine.hpp"

#include "harness/job/guest_contract.hpp"
#include "harness/os/namespaces.hpp"

namespace poolchaos {
namespace {

class Namespaces : public Machine {
 public:
  Namespaces() { command_ = in_namespaces("lab"); }

  bool skips_time() const override { return false; }
  std::string log_name() const override { return "lab.log"; }
  /// Beyond the lab's own limits, for a lab that is itself stuck.
  Duration limit(Duration planned) const override { return planned + 3min; }

  std::string describe_breakdown(Duration /*reached*/) const override {
    return "the lab " + (running() ? "is stuck" : process_->describe_exit());
  }
};

}  // namespace

Fd Machine::start(EventLoop& loop, std::map<int, int> descriptors) {
  auto [ours, theirs] = make_socket_pair();
  command_.descriptors.merge(descriptors);
  command_.descriptors[kLabChannel] = theirs.get();
  try {
    process_.emplace(loop, command_);
  } catch (const NamespacesRefused& problem) {
    throw Error("{}", explain_refusal(examine_host(), problem.what()));
  }
  return std::move(ours);
}

std::unique_ptr<Machine> namespace_machine() {
  return std::make_unique<Namespaces>();
}

}  // namespace poolchaos
