#include "harness/lab/wire/sql_messages.hpp"

#include <algorithm>

namespace poolchaos {
namespace {

constexpr const char* kServerSaidNo = "the server answered with an error";

/// The size of a MySQL packet, with its header.
size_t mysql_packet_size(std::span<const uint8_t> bytes) {
  return size_t{4} + bytes[0] + (bytes[1] << 8) + (bytes[2] << 16);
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

Json error_in(const Segment& segment, Protocol protocol) {
  const auto bytes = segment.opening;
  if (protocol == Protocol::postgresql) return postgresql_error(bytes);
  if (protocol == Protocol::redis && !bytes.empty() && bytes[0] == '-') {
    const std::string line(bytes.begin() + 1, std::ranges::find(bytes, '\r'));
    return {{"sqlstate", line.substr(0, line.find(' '))}, {"message", kServerSaidNo}};
  }
  if (protocol != Protocol::mysql || bytes.size() < 7 || bytes[4] != 0xff ||
      mysql_packet_size(bytes) != segment.payload)
    return {};
  const int code = bytes[5] + (bytes[6] << 8);
  // MariaDB reports progress with this code.
  return code == 0xffff ? Json() : Json{{"code", code}, {"message", kServerSaidNo}};
}

std::optional<size_t> preamble_size(std::string_view sent, Protocol protocol) {
  if (protocol == Protocol::mysql) {
    // A request for TLS is a packet of 32 bytes after a header of 4. A login is longer.
    if (sent.size() < 3) return std::nullopt;
    return sent.starts_with(std::string_view("\x20\0\0", 3)) ? 36 : 0;
  }
  if (protocol != Protocol::postgresql) return 0;
  // Requests for TLS or GSS encryption are the only messages of 8 bytes.
  size_t size = 0;
  while (sent.substr(std::min(size, sent.size())).starts_with(std::string_view("\0\0\0\x08", 4))) size += 8;
  return sent.size() >= size + 4 ? std::optional(size) : std::nullopt;
}

}  // namespace poolchaos
