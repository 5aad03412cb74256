#include "harness/lab/wire/requests.hpp"

#include <algorithm>

namespace poolchaos {
namespace {

constexpr size_t kHeadKept = 16 << 10;
constexpr size_t kTlsHeader = 5;
constexpr char kTlsChangeCipher = 20;
constexpr char kTlsAlert = 21;

}  // namespace

Utterance Requests::read(std::span<const uint8_t> bytes, const OnSql& /*on_sql*/) {
  if (bytes.empty()) return {Said::none};
  if (framing_ == Framing::opening) framing_ = bytes[0] == kTlsHandshake ? Framing::tls : Framing::plain;
  return {.answer = is_encrypted() ? Said::perhaps : Said::due, .request = "message"};
}

Utterance FramedRequests::read(std::span<const uint8_t> bytes, const OnSql& on_sql) {
  const auto header = [this] { return is_encrypted() ? kTlsHeader : header_size(); };
  const auto whole = [this] { return is_encrypted() ? kTlsHeader + big_endian(3, 2) : message_size(); };
  Utterance all{Said::none};
  while (!bytes.empty()) {
    const size_t known = passed_ < header() ? passed_ + 1 : whole();
    const auto taken = bytes.first(std::min(bytes.size(), known - passed_));
    bytes = bytes.subspan(taken.size());
    const auto kept = taken.first(std::min(taken.size(), kHeadKept - head_.size()));
    head_.append(kept.begin(), kept.end());
    passed_ += taken.size();
    choose_framing();
    const bool is_whole = passed_ >= header() && passed_ == whole();
    if (!is_whole && !bytes.empty()) continue;
    if (is_whole && framing_ == Framing::plain && on_sql && head_.size() >= kBeforeContent)
      on_sql(head_, take_sql(head_));
    const Utterance one = passed_ <= header() && !is_whole ? Utterance{Said::perhaps}
                          : is_encrypted()                 ? understand_tls(is_whole)
                                                           : understand(is_whole);
    if (one.answer != Said::none && one.purpose != Meant::work) all.purpose = one.purpose;
    all.answer = std::max(all.answer, one.answer);
    if (all.request.empty()) all.request = one.request;
    if (!is_whole) break;
    head_.clear();
    passed_ = 0;
  }
  return all;
}

Utterance FramedRequests::understand_tls(bool is_whole) {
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
  constexpr long kAlert = 2;
  const Utterance said =
      size - tls_overhead_ == kAlert ? Utterance{Said::none} : understand_encrypted(size - tls_overhead_);
  if (is_whole) ++records_;
  return said;
}

Utterance FramedRequests::understand_encrypted(long content) const {
  if (records_ <= 1) return {Said::due, Meant::login};
  // What follows tells them apart: after a goodbye, one end closes at once.
  return {Said::due, content == kBeforeContent ? Meant::ping_or_goodbye : Meant::work};
}

uint32_t FramedRequests::big_endian(size_t offset, size_t length) const {
  uint32_t value = 0;
  for (size_t at = offset; at < offset + length; ++at)
    value = (value << 8) | (at < head_.size() ? static_cast<uint8_t>(head_[at]) : 0);
  return value;
}

uint32_t FramedRequests::little_endian(size_t offset, size_t length) const {
  return __builtin_bswap32(big_endian(offset, length)) >> (32 - 8 * length);
}

std::string FramedRequests::prepared(std::string_view name) const {
  const auto found = prepared_.find(name);
  return found == prepared_.end() ? "" : found->second;
}

}  // namespace poolchaos
