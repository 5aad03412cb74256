#include "harness/faults/fault.hpp"

namespace poolchaos {
namespace {

/// A cluster event reaches the pool out of band. Nothing happens to the server. A `down` that heals is
/// followed by `up`.
class Notify : public Fault {
 public:
  Notify(const FaultSpec& spec, const Scenario& scenario)
      : servers_(servers_in_scope(spec, scenario)),
        status_(spec.source.at("status").one_of({"down", "up"}, "status")),
        planned_(spec.source.find("planned") && spec.source.at("planned").flag()) {
    if (status_ == "up" && spec.heal_after) spec.source.at("for").fail(R"(goes with "status": "down")");
  }

  std::string capability() const override { return "cluster_events"; }
  void install(const FaultSite& site) override { tell(site, status_); }
  void heal(const FaultSite& site) override { tell(site, "up"); }

 private:
  void tell(const FaultSite& site, const std::string& status) const {
    for (const size_t server : servers_) {
      site.application.notify(
          {{"status", status}, {"planned", planned_}, {"address", dotted(server_address(server))}});
    }
  }

  std::vector<size_t> servers_;
  std::string status_;
  bool planned_;
};

}  // namespace

FaultKind notify_fault() {
  return {"notify", {"status", "planned", "for", "server"}, construct_fault<Notify>};
}

}  // namespace poolchaos
