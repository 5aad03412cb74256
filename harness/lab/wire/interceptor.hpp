#pragma once

#include "harness/lab/network/detour.hpp"
#include "harness/lab/network/firewall.hpp"
#include "harness/lab/network/relay.hpp"
#include "harness/lab/wire/observer.hpp"

namespace poolchaos {

/// What to do when a certain statement crosses the wire.
struct Breakpoint {
  /// Is asked about each statement, until it says yes.
  StatementFilter catches;
  /// Whether it acts once the server has acknowledged the statement and begun to answer, and not before the
  /// server has the statement.
  bool at_reply = false;
  /// Or how long that answer is held back. Of the breakpoints that do so, a statement goes to only one.
  Duration hold{};
  /// Runs while the packet waits.
  Callback then;
};

/// Stops packets in the router for as long as it takes to act on a statement. While no breakpoint is set, it
/// touches none.
class Interceptor {
 public:
  /// The observer must be following the traffic.
  Interceptor(EventLoop& loop, Recorder& recorder, const Network& network, Firewall& firewall,
              Observer& observer);

  /// Gives its number. A breakpoint acts once.
  int set(Breakpoint breakpoint);
  /// False if it has already caught a statement.
  bool remove(int number);
  /// From now on answers are held back there. In the router they would be past a freeze that begins
  /// meanwhile.
  void hold_in(Relay& relay) { relay_ = &relay; }

 private:
  enum class Stage { set, caught, awaiting_reply };
  struct Armed {
    Breakpoint breakpoint;
    Stage stage = Stage::set;
    /// Where the statement ends.
    Flow flow;
    uint32_t end = 0;
  };
  struct HeldReply {
    std::vector<std::vector<uint8_t>> packets;
    EventLoop::Handle timer;
  };

  void note_statement(const Statement& statement, const Segment& segment);
  void take(Detour::Packet packet);
  /// The numbers of those at that stage whose statement lies before `reached` on the flow.
  std::vector<int> armed_at(Stage stage, const Flow& flow, uint32_t reached) const;
  void fire(int number);
  void release(Flow flow);
  void choose_packets();

  EventLoop& loop_;
  Firewall& firewall_;
  Observer& observer_;
  Detour detour_;
  Relay* relay_ = nullptr;
  int last_number_ = 0;
  std::map<int, Armed> armed_;
  std::map<Flow, HeldReply> held_;
  /// What the firewall takes aside.
  std::pair<bool, std::set<Flow>> chosen_;
};

}  // namespace poolchaos
