#pragma once

#include <list>

#include "harness/lab/packet_log.hpp"
#include "harness/os/event_loop.hpp"
#include "harness/wire/capture.hpp"
#include "harness/wire/client_kernel.hpp"
#include "harness/wire/flow_tracker.hpp"

namespace poolchaos {

/// Watches the wire from the router, and records each connection's story without the pool's help.
class Observer {
 public:
  Observer(EventLoop& loop, Recorder& recorder, const NetNamespace& client, Names servers,
           Capture::OnBytes pcap_file);

  /// Records all that has happened so far, so that it precedes whatever the caller records next.
  void catch_up();
  /// The pool may have closed this connection, if there is one, or else any: finds out now and again shortly.
  void suspect(const TrackedConnection* connection, bool or_any);
  /// From now on, records each wait for a server too.
  void follow_exchanges(bool is_postgresql) { flows_.exchanges().emplace(recorder_, is_postgresql); }
  /// Records the last of everything.
  void finish();

  FlowTracker& flows() { return flows_; }

 private:
  void read_packets();
  void watch_attempts();
  void watch_waits();
  void note_drop(size_t fault, std::span<const uint8_t> ip_packet);
  void inspect(const std::vector<Flow>& flows);
  void inspect_suspects();
  std::vector<Flow> open_flows() const;

  EventLoop& loop_;
  Recorder& recorder_;
  FlowTracker flows_;
  ClientKernel kernel_;
  Capture capture_;
  PacketLog drops_;
  /// The kernel's count of timeouts that connections have been found for.
  long long timeouts_explained_ = 0;
  unsigned packets_missed_ = 0;
  std::set<Flow> suspects_;
  EventLoop::Handle second_look_;
  EventLoop::Handle attempt_watch_;
  EventLoop::Handle wait_watch_;
  Instant next_wait_watch_ = Instant::max();
  EventLoop::Handle on_packets_;
  EventLoop::Handle on_drops_;
};

}  // namespace poolchaos
