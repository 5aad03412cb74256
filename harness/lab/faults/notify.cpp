#include "harness/lab/faults/fault.hpp"

namespace poolchaos {
namespace {

/// A cluster event reaches the pool out of band. Nothing happens to the server. A `down` that heals is
/// followed by `up`.
class Notify : public Fault {
 public:
  using Fault::Fault;

  void install(const FaultSite& site) override { tell(site, source_.at("status").text()); }
  void heal(const FaultSite& site) override { tell(site, "up"); }

 private:
  void tell(const FaultSite& site, const std::string& status) const {
    for (const size_t server : servers_)
      site.application.notify(cluster_event(status, source_.at("planned").flag(), server));
  }
};

const KnownFault kNotify("notify", construct_fault<Notify>);

}  // namespace
}  // namespace poolchaos
