#include <set>

#include "harness/lab/faults/fault.hpp"
#include "harness/lab/wire/wire_protocol.hpp"

namespace poolchaos {
namespace {

/// Where a client's first encrypted application record starts, given where its TLS records do. Under TLS 1.3
/// that is the end of its handshake, which it does not wait on, so what it does wait for is the answer to its
/// login.
std::optional<size_t> first_application_record(std::string_view sent, size_t offset) {
  constexpr size_t kRecordHeader = 5;
  constexpr char kApplicationData = 23;
  while (offset < sent.size() && sent[offset] != kApplicationData) {
    if (offset + kRecordHeader > sent.size()) return std::nullopt;
    offset += kRecordHeader + static_cast<size_t>(static_cast<uint8_t>(sent[offset + 3]) << 8) +
              static_cast<uint8_t>(sent[offset + 4]);
  }
  return offset < sent.size() ? std::optional(offset) : std::nullopt;
}

/// The next few new connections open, and then get no further than one phase of their start.
class Stall : public Fault {
 public:
  Stall(const FaultSpec& spec, const Scenario& scenario)
      : Fault(spec, scenario),
        protocol_(wire_protocol_of(scenario.servers[servers_.front()].engine)),
        tls_(scenario.servers[servers_.front()].tls),
        turn_(scenario.turn) {}

  void install(const FaultSite& site) override {
    last_seen_ = site.relay->latest();
    site.relay->add_gate(site.fault, [this](const RelayedConnection& connection) {
      if (connection.number > last_seen_) {
        last_seen_ = connection.number;
        if (packets_.covers(connection.flow, true) && ++arrivals_ >= turn_ && stalled_.size() < count_)
          stalled_.insert(connection.number);
      }
      const auto stop =
          stalled_.contains(connection.number) ? stopping_point(connection.opening) : std::nullopt;
      // Once it has stopped, not even the server's giving up on the login gets through.
      return Passage{stop, !stop};
    });
  }

  void heal(const FaultSite& site) override { site.relay->remove_gate(site.fault); }

 private:
  /// How many of the client's bytes come before the phase; none until it has got there.
  std::optional<size_t> stopping_point(std::string_view sent) const {
    if (phase_ == "greeting") return 0;
    const auto preamble = protocol_.preamble_size(sent);
    return preamble && tls_ && phase_ == "login" ? first_application_record(sent, *preamble) : preamble;
  }

  const WireProtocol& protocol_;
  bool tls_;
  /// The first of the new connections to stop, from 1.
  long long turn_;
  long long arrivals_ = 0;
  std::string phase_ = source_.at("phase").text();
  size_t count_ = source_.at("count").integer();
  long long last_seen_ = 0;
  std::set<long long> stalled_;
};

const KnownFault kStall("stall", construct_fault<Stall>);

}  // namespace
}  // namespace poolchaos
