#include "harness/base/pattern.hpp"
#include "harness/lab/wire/wire_protocol.hpp"

namespace poolchaos {
namespace {

/// Once the handshake is over, each record is a request or a part of one.
class HttpsRecords : public FramedRequests {
  void choose_framing() override { framing_ = Framing::tls; }
  size_t header_size() const override { return 1; }
  size_t message_size() const override { return 1; }
  Utterance understand(bool /*is_whole*/) override { return {}; }
  std::string take_sql(std::string_view /*message*/) override { return ""; }
  Utterance understand_encrypted(long /*content*/) const override {
    return records_ == 0 ? Utterance{Said::none} : Utterance{.request = "request"};
  }
};

class HttpRequests : public Requests {
 public:
  Utterance read(std::span<const uint8_t> bytes, const OnSql& on_sql) override {
    static const Pattern kRequestLine(R"(^[A-Z]{3,7} /[^ ?\r]*)");
    static const Pattern kId(R"(/[^/]*(\d[^/]*\d|[^v/]\d)[^/]*|/\d)");
    constexpr size_t kLookedAt = 256;
    if (bytes.empty()) return {Said::none};
    if (!std::exchange(has_begun_, true) && bytes[0] == kTlsHandshake) records_.emplace();
    if (records_) return records_->read(bytes, on_sql);
    const auto start = bytes.first(std::min(bytes.size(), kLookedAt));
    const Match line = kRequestLine.find(std::string(start.begin(), start.end()));
    return {.request = line ? kId.replace(lower_case(line[0]), "/") : ""};
  }

 private:
  bool has_begun_ = false;
  std::optional<HttpsRecords> records_;
};

class HttpWire : public WireProtocol {
 public:
  std::unique_ptr<Requests> follow() const override { return std::make_unique<HttpRequests>(); }

  /// Any other status is an answer that the client may well have asked for.
  Json error_in(const Segment& segment) const override {
    static const Pattern kTrouble(R"(^HTTP/1\.[01] (429|5\d\d) )");
    const auto start = segment.opening.first(std::min<size_t>(segment.opening.size(), 16));
    const Match status = kTrouble.find(std::string(start.begin(), start.end()));
    return status ? Json{{"code", std::stoi(status[1])}} : Json();
  }
};

const KnownWireProtocol kHttpWire("http", std::make_shared<HttpWire>());
const KnownProtocol kHttpProtocol("http", {.client = "curl http://db.test", .url = ""});

}  // namespace

}  // namespace poolchaos
