#include "harness/lab/faults/fault.hpp"
#include "harness/lab/wire/observer.hpp"

namespace poolchaos {
namespace {

/// The address that the database's name had at first moves to another server, and back on healing. Open
/// connections then meet a host that does not know them.
class AddressMove : public Fault {
 public:
  AddressMove(const FaultSpec& spec, const Scenario& scenario)
      : Fault(spec, scenario),
        owner_(scenario.server_positions(scenario.target().to).front()),
        to_(scenario.server_positions(source_.at("to").texts()).front()) {}

  void install(const FaultSite& site) override {
    take_the_blame(site);
    site.address.move(site.fault, owner_, to_);
  }

  void heal(const FaultSite& site) override {
    take_the_blame(site);
    site.address.restore(site.fault, owner_);
  }

 private:
  static void take_the_blame(const FaultSite& site) {
    site.observer.catch_up();
    site.observer.flows().put_strays_down_to(site.fault);
  }

  size_t owner_;
  size_t to_;
};

const KnownFault kAddressMove("address_move", construct_fault<AddressMove>);

}  // namespace
}  // namespace poolchaos
