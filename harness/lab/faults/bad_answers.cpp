#include "harness/lab/faults/fault.hpp"
#include "harness/lab/servers/server.hpp"
#include "harness/lab/wire/observer.hpp"

namespace poolchaos {
namespace {

/// An HTTP stand-in answers badly. On healing, it finishes the replies that it held up.
template <BadAnswer::How How>
class BadAnswers : public Fault {
 public:
  using Fault::Fault;

  void install(const FaultSite& site) override {
    BadAnswer answer{How};
    if (How == BadAnswer::How::trickles) answer.length = source_.at("every").duration();
    if (How == BadAnswer::How::has_status)
      answer = {How, source_.duration_at("retry_after").value_or(0s),
                static_cast<int>(source_.at("status").integer())};
    for (const size_t server : servers_) {
      answer.on_hit = [site, server](uint16_t client_port) {
        site.observer.catch_up();
        const TrackedConnection* connection = site.observer.flows().find(client_port, server);
        site.recorder.record(
            "bad_answer",
            {{"connection", connection != nullptr ? Json(connection->id) : Json()}, {"fault", site.fault}});
      };
      if (StandIn* stand_in = site.servers[server].stand_in()) stand_in->add_fault(site.fault, answer);
    }
  }

  void heal(const FaultSite& site) override {
    for (const size_t server : servers_) {
      if (StandIn* stand_in = site.servers[server].stand_in()) stand_in->remove_fault(site.fault);
    }
  }
};

const KnownFault kStallReply("stall_reply", construct_fault<BadAnswers<BadAnswer::How::stalls>>);
const KnownFault kTrickleReply("trickle_reply", construct_fault<BadAnswers<BadAnswer::How::trickles>>);
const KnownFault kHttpError("http_error", construct_fault<BadAnswers<BadAnswer::How::has_status>>);
const KnownFault kCloseOnReuse("close_on_reuse",
                               construct_fault<BadAnswers<BadAnswer::How::closes_if_reused>>);

}  // namespace

}  // namespace poolchaos
