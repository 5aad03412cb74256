#pragma once

#include "harness/lab/play/player.hpp"
#include "harness/subjects/service/mix_ups.hpp"
#include "harness/subjects/service/targeting.hpp"

namespace poolchaos {

/// Makes each step as an HTTP request to the service.
class RequestPlayer : public Player {
 public:
  /// The rehearsal must be over by get_ready().
  RequestPlayer(const SubjectSite& site, FaultSchedule& faults, const Rehearsal& rehearsal)
      : Player(site, faults), rehearsal_(rehearsal) {}

  void get_ready() override;

 private:
  void perform(ActiveCall& call, const Action& action) override;
  void on_end(long long id) override;
  const HttpRequest& request_for(const ActiveCall& call, const Action& action) const;
  /// `given` is the request as it is written, and `sent` as it was made.
  Json error_of(const Action& action, const HttpRequest& given, const HttpRequest& sent,
                const HttpAnswer& answer);
  /// Has the servers asked about their sessions, if a request waits and the wire does not show why.
  void look_after(Duration delay);
  void note_unplayed(const std::string& why);
  void end_holding(int breakpoint, Duration missing);

  const Rehearsal& rehearsal_;
  std::optional<Targeting> targeting_;
  /// By request, for those that are the scenario's own and no app's: the answers before the first fault.
  std::map<std::string, HealthyAnswers> healthy_;
  /// Each call's latest, by its id.
  std::map<long long, EventLoop::Handle> requests_;
  MixUps mix_ups_{scenario_};
  EventLoop::Handle next_look_;
  long long last_operation_ = 0;

  bool any_unplayed_ = false;
};

}  // namespace poolchaos
