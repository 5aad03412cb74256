#include "harness/lab/faults/fault.hpp"
#include "harness/lab/wire/observer.hpp"

namespace poolchaos {
namespace {

/// A firewall forgets each flow that has been idle too long, and from then on drops or resets its packets.
///
/// conntrack's own timeout is one value for the whole router, so each fault keeps its own timer and marks the
/// flows that it forgets. The marks outlast the healing, as a real firewall's amnesia does.
class IdleKill : public Fault {
 public:
  using Fault::Fault;

  void install(const FaultSite& site) override {
    site.firewall.block_forgotten(site.fault, packets_, action_);
    site.observer.catch_up();
    last_existing_ = site.observer.flows().last_id();
    forget_idle_flows(site);
  }

  void heal(const FaultSite& /*site*/) override { next_expiry_.reset(); }

 private:
  void forget_idle_flows(const FaultSite& site) {
    site.observer.catch_up();
    const Instant checked_at = now();
    Instant next = checked_at + after_;
    for (const auto& [id, connection] : site.observer.flows().open()) {
      if (!connection->opened || connection->forgotten ||
          !packets_.covers(connection->flow, id > last_existing_))
        continue;
      const Instant expiry = connection->last_packet + after_;
      if (expiry > checked_at) {
        next = std::min(next, expiry);
      } else if (site.firewall.forget(site.fault, connection->flow)) {
        connection->forgotten = true;
        site.recorder.record("connection_forgotten", {{"connection", id}, {"fault", site.fault}});
      }
    }
    next_expiry_ = site.loop.at(next, [this, site, next] {
      site.recorder.note_lateness(next, "forgetting idle connections");
      forget_idle_flows(site);
    });
  }

  Duration after_ = source_.at("after").duration();
  Firewall::Action action_ =
      source_.at("action").text() == "drop" ? Firewall::Action::drop : Firewall::Action::reset;
  int last_existing_ = 0;
  EventLoop::Handle next_expiry_;
};

const KnownFault kIdleKill("idle_kill", construct_fault<IdleKill>);

}  // namespace
}  // namespace poolchaos
