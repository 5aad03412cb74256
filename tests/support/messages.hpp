#pragma once

#include <cstdint>
#include <span>
#include <string>

// Short messages of the two protocols.
namespace poolchaos {

inline std::span<const uint8_t> on_the_wire(const std::string& bytes) {
  return {reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()};
}

inline std::string mysql_packet(char number, const std::string& body) {
  return static_cast<char>(body.size()) + std::string(2, '\0') + number + body;
}

inline std::string postgresql_message(const std::string& type, const std::string& body) {
  return type + std::string(3, '\0') + static_cast<char>(body.size() + 4) + body;
}

}  // namespace poolchaos
