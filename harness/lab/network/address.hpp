#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace poolchaos {

/// An IPv4 address in host byte order. Link 0 joins the client to the router, and link N + 1 server N;
/// on link L the router is 10.77.L.1 and the far end 10.77.L.2.
using Address = uint32_t;

inline constexpr Address kLabNetwork = (10U << 24) | (77U << 16);
inline constexpr Address kResolverAddress = kLabNetwork | 1;
inline constexpr Address kClientAddress = kLabNetwork | 2;

/// Packets that the router makes carry this TTL, which no forwarded packet can have.
inline constexpr int kRouterTtl = 255;
/// A packet that was taken aside reaches the router with this one the second time.
inline constexpr int kResentTtl = 200;

constexpr Address server_address(size_t server) {
  return kClientAddress + (static_cast<Address>(server + 1) << 8);
}

constexpr std::optional<size_t> server_at(Address address) {
  if ((address & 0xffff00ffU) != kClientAddress || address == kClientAddress) return std::nullopt;
  return ((address >> 8) & 0xff) - 1;
}

/// Where the client's packets seem to come from, if they are for that server's address and it has moved.
constexpr Address client_alias(size_t dialled) {
  return kClientAddress + 1 + static_cast<Address>(dialled);
}

constexpr bool is_clients(Address address) {
  return address >= kClientAddress && address >> 8 == kClientAddress >> 8;
}

/// The inverse of client_alias().
constexpr std::optional<size_t> dialled_from(Address address) {
  if (!is_clients(address) || address == kClientAddress) return std::nullopt;
  return address - client_alias(0);
}

inline std::string dotted(Address address) {
  std::string text;
  for (const int shift : {24, 16, 8, 0})
    text += std::to_string((address >> shift) & 0xff) + (shift > 0 ? "." : "");
  return text;
}

/// One TCP connection to a server. Whoever opened it is its client.
struct Flow {
  size_t server = 0;
  uint16_t client_port = 0;
  uint16_t server_port = 0;
  /// The server that opened it; none if the lab's client did.
  std::optional<size_t> opener;
  /// The server whose address the client used, if that had moved to this one.
  std::optional<size_t> dialled;

  Address client_address() const {
    return opener ? server_address(*opener) : dialled ? client_alias(*dialled) : kClientAddress;
  }
  /// As its client's kernel knows it, wherever the address is.
  Flow as_dialled() const { return {dialled.value_or(server), client_port, server_port, opener}; }
  auto operator<=>(const Flow&) const = default;
};

}  // namespace poolchaos
