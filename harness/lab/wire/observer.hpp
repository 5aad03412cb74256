#pragma once

#include "harness/lab/network/network.hpp"
#include "harness/lab/network/packet_log.hpp"
#include "harness/lab/wire/capture.hpp"
#include "harness/lab/wire/client_kernel.hpp"
#include "harness/lab/wire/flow_tracker.hpp"
#include "harness/os/event_loop.hpp"
#include "harness/scenario/scenario.hpp"

namespace poolchaos {

/// Watches the wire from the router, and records each connection's story without the pool's help.
class Observer {
 public:
  /// Of a program it records each wait for a server too. A pool's driver tells of those.
  Observer(EventLoop& loop, Recorder& recorder, const Network& network, const Scenario& scenario,
           Capture::File pcap_file);

  /// Records all that has happened so far, so that it precedes whatever the caller records next.
  void catch_up() { catch_up_within(0s); }
  /// The same, but it may find out that much later that the kernel has given up on a connection. Asking
  /// costs more than all the rest.
  void catch_up_within(Duration delay);
  /// The pool may have closed this connection, if there is one, or else any: finds out now and again shortly.
  void suspect(const TrackedConnection* connection, bool or_any);
  /// Records the last of everything.
  void finish();

  FlowTracker& flows() { return flows_; }

 private:
  /// The lab's client, or a server that has opened a connection.
  struct Opener {
    ClientKernel kernel;
    /// The kernel's count of timeouts that connections have been found for.
    long long timeouts_explained = 0;
  };

  void note_packet(std::span<const uint8_t> ip_packet, bool leaving, Instant when);
  void read_packets();
  void watch_attempts();
  void watch_waits();
  void note_drop(size_t fault, std::span<const uint8_t> ip_packet);
  void inspect(const std::vector<Flow>& flows);
  void inspect_on(std::optional<size_t> server, Opener& opener, const std::vector<Flow>& flows);
  void inspect_suspects();
  std::vector<Flow> may_have_closed() const;

  EventLoop& loop_;
  Recorder& recorder_;
  FlowTracker flows_;
  const Network& network_;
  std::map<std::optional<size_t>, Opener> openers_;
  Capture capture_;
  PacketLog drops_;
  unsigned packets_missed_ = 0;
  Instant kernel_asked_;
  std::set<Flow> suspects_;
  bool suspects_all_ = false;
  /// Connections that were not open yet when last seen, and when they began.
  std::map<Flow, Instant> attempts_;
  EventLoop::Handle second_look_;
  EventLoop::Handle attempt_watch_;
  Instant next_attempt_watch_ = Instant::max();
  EventLoop::Handle wait_watch_;
  Instant next_wait_watch_ = Instant::max();
  EventLoop::Handle on_packets_;
  EventLoop::Handle on_drops_;
};

}  // namespace poolchaos
