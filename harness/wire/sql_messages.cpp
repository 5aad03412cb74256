#include "harness/wire/sql_messages.hpp"

#include <algorithm>
#include <array>

namespace poolchaos {
namespace {

constexpr const char* kServerSaidNo = "the server answered with an error";

/// The size of a MySQL packet, with its header.
size_t mysql_packet_size(std::span<const uint8_t> bytes) {
  return size_t{4} + bytes[0] + (bytes[1] << 8) + (bytes[2] << 16);
}

bool is_tls_record(const Segment& segment) {
  const auto bytes = segment.opening;
  return (bytes[0] == 21 || bytes[0] == 23) && bytes[1] == 3 &&
         5U + (bytes[3] << 8) + bytes[4] <= segment.payload;
}

Json postgresql_error(std::span<const uint8_t> bytes) {
  while (bytes.size() >= 5 && std::isalnum(bytes[0]) != 0 && bytes[1] == 0 && bytes[2] == 0) {
    const size_t size = std::min<size_t>(1 + (bytes[3] << 8) + bytes[4], bytes.size());
    if (bytes[0] == 'E') {
      const std::string fields(bytes.begin(), bytes.begin() + static_cast<long>(size));
      const size_t state = fields.find(std::string_view("\0C", 2), 5);
      const bool is_whole = state != std::string::npos && state + 7 <= size;
      return {{"sqlstate", is_whole ? Json(fields.substr(state + 2, 5)) : Json()},
              {"message", kServerSaidNo}};
    }
    bytes = bytes.subspan(size);
  }
  return {};
}

}  // namespace

bool needs_no_answer(const Segment& segment, bool is_postgresql) {
  if (segment.opening.size() < 5) return false;
  if (is_tls_record(segment)) {
    // An alert, a goodbye of 5 bytes and COM_STMT_CLOSE of 9, each with TLS 1.3's 22 bytes or TLS 1.2's 29;
    // and a goodbye together with its alert.
    constexpr std::array kSizes{24U, 31U, 27U, 34U, 38U, 51U, 65U};
    const bool is_one_record = 5U + (segment.opening[3] << 8) + segment.opening[4] == segment.payload;
    return std::ranges::count(kSizes, segment.payload) > 0 && is_one_record == (segment.payload < 51);
  }
  if (is_postgresql) return segment.payload == 5 && segment.opening[0] == 'X';
  constexpr uint8_t kQuit = 0x01;
  constexpr uint8_t kCloseStatement = 0x19;
  return segment.opening[3] == 0 && ((segment.payload == 5 && segment.opening[4] == kQuit) ||
                                     (segment.payload == 9 && segment.opening[4] == kCloseStatement));
}

Json error_in(const Segment& segment, bool is_postgresql) {
  const auto bytes = segment.opening;
  if (is_postgresql) return postgresql_error(bytes);
  if (bytes.size() < 7 || bytes[4] != 0xff || mysql_packet_size(bytes) != segment.payload) return {};
  const int code = bytes[5] + (bytes[6] << 8);
  // MariaDB reports progress with this code.
  return code == 0xffff ? Json() : Json{{"code", code}, {"message", kServerSaidNo}};
}

}  // namespace poolchaos
