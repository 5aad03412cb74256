#pragma once

#include <set>

#include "harness/lab/network/net_namespace.hpp"
#include "harness/lab/play/fault_schedule.hpp"
#include "harness/os/event_loop.hpp"
#include "harness/scenario/http_request.hpp"

namespace poolchaos {

/// Plays a scenario's `http` workloads against the program, and records them as calls.
class HttpCalls {
 public:
  HttpCalls(const Scenario& scenario, Lab& lab, Timeline& timeline, FaultSchedule& faults)
      : scenario_(scenario), lab_(lab), timeline_(timeline), faults_(faults) {}

  void start();
  void start_no_more() { starting_ = false; }
  /// From now on no call goes any further.
  void stop() { stopped_ = true; }

  bool idle() const { return calls_.empty(); }
  size_t under_way() const { return calls_.size(); }
  std::optional<Instant> oldest() const {
    return idle() ? std::nullopt : std::optional(calls_.begin()->second.began);
  }

 private:
  struct ActiveCall {
    const Workload* workload = nullptr;
    Instant began;
    size_t next_action = 0;
    int attempt = 1;
    EventLoop::Handle request;
  };

  void advance(long long id);
  void on_failure(long long id);
  void end(long long id, const char* outcome);
  void pause(long long id, Duration length);

  const Scenario& scenario_;
  Lab& lab_;
  Timeline& timeline_;
  FaultSchedule& faults_;
  std::map<long long, ActiveCall> calls_;
  long long last_call_ = 0;
  long long last_operation_ = 0;
  bool starting_ = true;
  bool stopped_ = false;
};

/// Gets null for a status below 400, and else the error as the history has it.
using OnHttpEnd = std::function<void(const Json& error)>;

/// Sends a request on a connection of its own, to the loopback address of `network`, and waits for as long as
/// the handle is kept. `on_end` runs in the loop, never during this call.
[[nodiscard]] EventLoop::Handle send_http(EventLoop& loop, const NetNamespace& network,
                                          const HttpRequest& request, OnHttpEnd on_end);

}  // namespace poolchaos
