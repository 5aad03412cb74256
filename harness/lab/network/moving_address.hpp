#pragma once

#include "harness/lab/network/network.hpp"

namespace poolchaos {

/// Lets one server's address lead the client to another server. The client's own kernel translates it, so
/// the router sees which server it really reaches, and by client_alias() which was
/// dialled.
class MovingAddress {
 public:
  explicit MovingAddress(const Network& network) : network_(network) {}

  /// Of several moves in force, the latest decides. All must be of one owner's address.
  void move(size_t fault, size_t owner, size_t holder);
  void restore(size_t fault, size_t owner);

 private:
  /// What the other servers then send from the address is put down to that fault.
  void apply(size_t fault, size_t owner);

  const Network& network_;
  /// Faults, with their holders.
  std::vector<std::pair<size_t, size_t>> moves_;
  std::optional<size_t> holder_;
};

}  // namespace poolchaos
