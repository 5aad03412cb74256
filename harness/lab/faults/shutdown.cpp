#include "harness/lab/faults/fault.hpp"

namespace poolchaos {
namespace {

/// The application is told to stop, as by SIGTERM. No new call starts.
class Shutdown : public Fault {
 public:
  using Fault::Fault;

  void install(const FaultSite& site) override { site.application.shut_down(); }
};

const KnownFault kShutdown("shutdown", construct_fault<Shutdown>);

}  // namespace
}  // namespace poolchaos
