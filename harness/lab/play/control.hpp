#pragma once

#include <map>

#include "harness/lab/play/fault_schedule.hpp"

namespace poolchaos {

/// Set in the shell of a lab, to where its Control listens.
inline constexpr const char* kControlVariable = "POOLCHAOS_CONTROL";
inline constexpr const char* kControlSocket = "/dev/shm/control";

/// Takes the orders of `poolchaos fault`: {"add": FAULT}, {"heal": NAME or null for all} and {"list": true}.
/// Each fault is recorded as a scenario would have it, so that the run can be judged and replayed.
class Control {
 public:
  Control(const Scenario& scenario, Lab& lab, FaultSchedule& schedule);

  /// From the shell: sends an order, and returns the text to show. Throws if it is refused.
  static std::string send(const Json& order);

 private:
  void accept_one();
  std::string obey(const Json& order);
  std::string add(Json fault);
  std::string heal(const Json& name);
  std::string list() const;
  Names names() const;
  std::string time_since(Instant then) const;

  const Scenario& scenario_;
  Lab& lab_;
  FaultSchedule& schedule_;
  Json faults_ = Json::array();
  Fd socket_;
  EventLoop::Handle watch_;
  std::map<int, std::pair<Fd, EventLoop::Handle>> callers_;
};

}  // namespace poolchaos
