#include "harness/lab/wire/wire_protocol.hpp"

namespace poolchaos {
namespace {

/// Nothing is known of its messages, and some may have no answer. So a wait counts once it is answered, or if
/// the connection has so far gone by turns.
class OpaqueRequests : public Requests {
 public:
  Utterance read(std::span<const uint8_t> bytes, const OnSql& /*on_sql*/) override {
    constexpr int kTurnsOfAHabit = 3;
    if (bytes.empty()) return {Said::none};
    has_spoken_twice_ = std::exchange(is_unanswered_, true) || has_spoken_twice_;
    return {.answer = Said::perhaps,
            .is_likely_due = !has_spoken_twice_ && turns_ >= kTurnsOfAHabit,
            .request = "message"};
  }

  void note_answer() override { turns_ += std::exchange(is_unanswered_, false) ? 1 : 0; }

 private:
  int turns_ = 0;
  bool is_unanswered_ = false;
  bool has_spoken_twice_ = false;
};

class OpaqueWire : public WireProtocol {
 public:
  std::unique_ptr<Requests> follow() const override { return std::make_unique<OpaqueRequests>(); }
};

const KnownWireProtocol kTcpWire("tcp", std::make_shared<OpaqueWire>());
const KnownProtocol kTcpProtocol("tcp", {.url = ""});

}  // namespace

}  // namespace poolchaos
