#include "harness/lab/wire/requests.hpp"

#include <algorithm>

#include "harness/base/pattern.hpp"

namespace poolchaos {
namespace {

using Said = Utterance::Answer;
using Meant = Utterance::Purpose;

constexpr size_t kHeadKept = 16 << 10;
constexpr char kTlsChangeCipher = 20;
constexpr char kTlsAlert = 21;
constexpr char kTlsHandshake = 22;
constexpr long kCompressionHeader = 7;
constexpr size_t kMysqlHeader = 4;

}  // namespace

Utterance Requests::read(std::span<const uint8_t> bytes, const OnMessage& on_message) {
  if (protocol_ == Protocol::redis || protocol_ == Protocol::thrift) return understand_unframed(bytes);
  Utterance all{Said::none};
  while (!bytes.empty()) {
    const size_t known = passed_ < header_size() ? passed_ + 1 : message_size();
    const auto taken = bytes.first(std::min(bytes.size(), known - passed_));
    bytes = bytes.subspan(taken.size());
    const auto kept = taken.first(std::min(taken.size(), kHeadKept - head_.size()));
    head_.append(kept.begin(), kept.end());
    passed_ += taken.size();
    choose_framing();
    const bool is_whole = passed_ >= header_size() && passed_ == message_size();
    if (!is_whole && !bytes.empty()) continue;
    if (is_whole && framing_ == Framing::plain && on_message) on_message(head_);

    const Utterance one =
        passed_ <= header_size() && !is_whole ? Utterance{Said::perhaps} : understand(is_whole);
    if (one.answer != Said::none && one.purpose != Meant::work) all.purpose = one.purpose;
    all.answer = std::max(all.answer, one.answer);
    if (!is_whole) break;
    head_.clear();
    passed_ = 0;
  }
  return all;
}

/// Whatever the client says is due an answer, unless it asks to wait or cannot be read.
Utterance Requests::understand_unframed(std::span<const uint8_t> bytes) {
  static const Pattern kWaits(
      R"((?i)\n(B[LR]POP|BRPOPLPUSH|BLMOVE|B[LZ]MPOP|BZPOPM..|BLOCK|WAIT|WAITAOF)\r)");
  static const Pattern kOpens(R"((?i)^\*\d+\r\n\$\d+\r\n(?:(PING)|HELLO|AUTH)\r)");
  constexpr size_t kLookedAt = 256;
  if (bytes.empty()) return {Said::none};
  if (framing_ == Framing::opening) framing_ = bytes[0] == kTlsHandshake ? Framing::tls : Framing::plain;
  const auto start = bytes.first(std::min(bytes.size(), kLookedAt));
  const std::string text(start.begin(), start.end());
  if (framing_ == Framing::tls || kWaits.is_in(text)) return {Said::perhaps};
  const Match command = kOpens.find(text);
  if (!command) return {Said::due};
  return {Said::due, command.has(1) ? Meant::ping : Meant::login};
}

void Requests::choose_framing() {
  // PostgreSQL's client may start TLS unannounced, or go on without it once the server has declined.
  const bool may_be_tls = protocol_ == Protocol::postgresql ? framing_ == Framing::opening : expects_tls_;
  if (passed_ == 1 && may_be_tls && head_[0] == kTlsHandshake) framing_ = Framing::tls;
  // Compression starts with the first command, which is the first packet that has number 0.
  if (passed_ == kMysqlHeader && will_compress_ && framing_ == Framing::plain && head_[3] == 0)
    framing_ = Framing::compressed;
}

size_t Requests::header_size() const {
  if (framing_ == Framing::compressed) return kCompressionHeader;
  return framing_ == Framing::tls || (protocol_ == Protocol::postgresql && framing_ == Framing::plain) ? 5
                                                                                                       : 4;
}

size_t Requests::message_size() const {
  if (framing_ == Framing::tls) return header_size() + big_endian(3, 2);
  if (protocol_ == Protocol::mysql) return header_size() + little_endian(0, 3);
  return std::max<size_t>(header_size(),
                          framing_ == Framing::opening ? big_endian(0, 4) : size_t{1} + big_endian(1, 4));
}

Utterance Requests::understand(bool is_whole) {
  if (framing_ == Framing::tls) return understand_tls(is_whole);
  return protocol_ == Protocol::mysql ? understand_mysql(is_whole) : understand_postgresql(is_whole);
}

Utterance Requests::understand_mysql(bool is_whole) {
  if (framing_ == Framing::opening && is_whole) {
    constexpr uint32_t kSsl = 1U << 11;
    constexpr uint32_t kZlibOrZstd = (1U << 5) | (1U << 26);
    const uint32_t capabilities = little_endian(kMysqlHeader, 4);
    expects_tls_ = (capabilities & kSsl) != 0;
    will_compress_ = (capabilities & kZlibOrZstd) != 0;
    framing_ = Framing::plain;
  }
  // A packet with another number goes on with the login, or with a command.
  if (head_[3] != 0) return {Said::due, has_commanded_ ? Meant::work : Meant::login};
  has_commanded_ = true;
  // Short packets travel uncompressed.
  if (framing_ == Framing::compressed && little_endian(4, 3) != 0) return {};
  constexpr uint32_t kQuit = 0x01;
  constexpr uint32_t kPing = 0x0e;
  constexpr uint32_t kSendLongData = 0x18;
  constexpr uint32_t kCloseStatement = 0x19;
  const size_t start = framing_ == Framing::compressed ? kCompressionHeader : 0;
  const uint32_t command = little_endian(start + kMysqlHeader, 1);
  const bool is_alone = start + kMysqlHeader + little_endian(start, 3) == message_size();
  if (command == kQuit || command == kCloseStatement) return {is_alone ? Said::none : Said::perhaps};
  // It gets no answer, but writing it may block.
  if (command == kSendLongData) return {Said::perhaps};
  return {Said::due, command == kPing ? Meant::ping : Meant::work};
}

Utterance Requests::understand_postgresql(bool is_whole) {
  if (framing_ == Framing::opening) {
    constexpr uint32_t kCancelRequest = 80877102;
    constexpr uint32_t kOfEveryRequest = 1234;
    if (is_whole && big_endian(4, 2) != kOfEveryRequest) framing_ = Framing::plain;
    return {Said::due, big_endian(4, 4) == kCancelRequest ? Meant::cancel : Meant::login};
  }
  const auto purpose_of_sql = [this](size_t offset) {
    const std::string sql = head_.c_str() + std::min(offset, head_.size());
    return offset < head_.size() && (sql.empty() || sql == ";" || sql == "-- ping") ? Meant::ping
                                                                                    : Meant::work;
  };
  switch (head_[0]) {
    case 'X':
      return {Said::none};
    case 'p':
      return {Said::due, Meant::login};
    case 'Q':
      return {Said::due, purpose_of_sql(header_size())};
    // The server holds back its answers to these until a Sync or a Flush, and has none to CopyData.
    case 'P':
      return {Said::perhaps, purpose_of_sql(std::min(head_.find('\0', header_size()), head_.size()) + 1)};
    case 'B':
    case 'C':
    case 'D':
    case 'E':
    case 'd':
      return {Said::perhaps};
    default:
      return {};
  }
}

Utterance Requests::understand_tls(bool is_whole) {
  const long size = big_endian(3, 2);
  has_changed_cipher_ = has_changed_cipher_ || head_[0] == kTlsChangeCipher;
  if (head_[0] == kTlsChangeCipher || head_[0] == kTlsAlert) return {Said::none};
  if (head_[0] == kTlsHandshake) {
    // Before TLS 1.3 the handshake ends with an encrypted message of known size. A second hello is larger.
    constexpr long kFinished = 16;
    constexpr long kLargestFinishedRecord = 96;
    if (has_changed_cipher_ && size <= kLargestFinishedRecord) {
      tls_overhead_ = size - kFinished;
      records_ = 1;
    }
    return {Said::due, Meant::login};
  }
  const Utterance said = understand_encrypted(size - tls_overhead_);
  if (is_whole) ++records_;
  return said;
}

Utterance Requests::understand_encrypted(long content) const {
  constexpr long kAlert = 2;
  constexpr long kShortestMessage = 5;
  constexpr long kCloseStatement = 9;
  constexpr long kCancelRequest = 16;
  constexpr long kCancelWithLongKey = 44;
  if (content == kAlert) return {Said::none};
  if (records_ == 1 && protocol_ == Protocol::postgresql &&
      (content == kCancelRequest || content == kCancelWithLongKey))
    return {Said::due, Meant::cancel};
  if (records_ <= 1) return {Said::due, Meant::login};
  if (will_compress_) content -= kCompressionHeader;
  // What follows tells them apart: after a goodbye, one end closes at once.
  if (content == kShortestMessage) return {Said::due, Meant::ping_or_goodbye};
  return {protocol_ == Protocol::mysql && content <= kCloseStatement ? Said::perhaps : Said::due};
}

/// Bytes that have not come count as 0.
uint32_t Requests::big_endian(size_t offset, size_t length) const {
  uint32_t value = 0;
  for (size_t at = offset; at < offset + length; ++at)
    value = (value << 8) | (at < head_.size() ? static_cast<uint8_t>(head_[at]) : 0);
  return value;
}

uint32_t Requests::little_endian(size_t offset, size_t length) const {
  return __builtin_bswap32(big_endian(offset, length)) >> (32 - 8 * length);
}

}  // namespace poolchaos
