#include "harness/lab/faults/fault.hpp"
#include "harness/lab/servers/server.hpp"

namespace poolchaos {
namespace {

/// A replica applies what it has received, and then takes writes. Nobody tells the old primary.
class Promote : public Fault {
 public:
  Promote(const FaultSpec& spec, const Scenario& scenario)
      : Fault(spec, scenario),
        name_(spec.name),
        group_(scenario.first_primary_of(spec.scope.server)),
        followed_(
            scenario.server_positions({named(scenario.servers, spec.scope.server).replica_of}).front()) {}

  void install(const FaultSite& site) override {
    Server& server = site.servers[servers_.front()];
    if (!server.ready()) throw Error("server \"{}\" is down", server.name());
    is_under_way_ = true;
    server.promote([this, site, &server](const std::string& problem) {
      is_under_way_ = false;
      if (!problem.empty()) return fail(site, problem);
      site.recorder.record("server_role",
                           {{"server", server.name()}, {"role", "primary"}, {"group", group_}});
      if (!source_.at("notify").flag()) return;
      site.application.notify(cluster_event("down", false, followed_));
      site.application.notify(cluster_event("up", false, servers_.front()));
    });
  }

  bool is_under_way() const override { return is_under_way_; }

  void finish(const FaultSite& site) override {
    if (is_under_way_) fail(site, "the run ended before the server had become a primary");
  }

 private:
  void fail(const FaultSite& site, const std::string& problem) const {
    site.recorder.record("fault_failed",
                         {{"fault", site.fault}, {"name", name_}, {"kind", "promote"}, {"message", problem}});
  }

  std::string name_;
  std::string group_;
  size_t followed_;
  bool is_under_way_ = false;
};

const KnownFault kPromote("promote", construct_fault<Promote>);

}  // namespace
}  // namespace poolchaos
