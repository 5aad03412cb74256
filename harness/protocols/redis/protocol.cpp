#include "harness/base/pattern.hpp"
#include "harness/lab/wire/wire_protocol.hpp"

namespace poolchaos {
namespace {

class RedisRequests : public Requests {
 public:
  /// A command that asks to wait may never be answered.
  Utterance read(std::span<const uint8_t> bytes, const OnSql& on_sql) override {
    static const Pattern kWaits(
        R"((?i)\n(B[LR]POP|BRPOPLPUSH|BLMOVE|B[LZ]MPOP|BZPOPM..|BLOCK|WAIT|WAITAOF)\r)");
    static const Pattern kOpens(
        R"((?i)^\*\d+\r\n\$\d+\r\n(?:(PING)|HELLO|AUTH|SELECT|CLIENT\r\n\$7\r\nSET(?:INFO|NAME))\r)");
    static const Pattern kCommand(R"(^\*\d+\r\n\$\d+\r\n(\w+)\r)");
    constexpr size_t kLookedAt = 256;
    if (const Utterance plain = Requests::read(bytes, on_sql); plain.answer != Said::due) return plain;
    const auto start = bytes.first(std::min(bytes.size(), kLookedAt));
    const std::string text(start.begin(), start.end());
    if (kWaits.is_in(text)) return {Said::perhaps};
    const Match command = kOpens.find(text);
    if (command) return {Said::due, command.has(1) ? Meant::ping : Meant::login};
    const Match name = kCommand.find(text);
    return {.request = name ? lower_case(name[1]) : ""};
  }
};

class RedisWire : public WireProtocol {
 public:
  std::unique_ptr<Requests> follow() const override { return std::make_unique<RedisRequests>(); }

  Json error_in(const Segment& segment) const override {
    const auto bytes = segment.opening;
    if (bytes.empty() || bytes[0] != '-') return {};
    const std::string line(bytes.begin() + 1, std::ranges::find(bytes, '\r'));
    return {{"sqlstate", line.substr(0, line.find(' '))}};
  }
};

const KnownWireProtocol kRedisWire("redis", std::make_shared<RedisWire>());

const KnownProtocol kRedisProtocol("redis", {.has_blocking_commands = true,
                                             .plain_read = "PING",
                                             .client = "redis-cli -u $REDIS_URL",
                                             // Its databases go by number.
                                             .url = "{scheme}://{login}{host}:{port}",
                                             .variables = {{"REDIS_URL", "{url}"}}});

}  // namespace

}  // namespace poolchaos
