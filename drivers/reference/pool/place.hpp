#pragma once

#include <memory>
#include <string>

#include "drivers/reference/core/actions.hpp"
#include "drivers/reference/pool/backend.hpp"
#include "drivers/reference/pool/interrupt.hpp"

namespace poolchaos::reference {

// One connection, shared by the pool and its borrower. It belongs to the thread that PoolState says is using
// it, and to the holder of the pool's lock while none is. Any thread may raise `interrupt`.
struct Place {
  explicit Place(ConnectionId id) : id(id) {}

  const ConnectionId id;
  Interrupt interrupt;
  std::unique_ptr<Connection> connection;  // null before it is open, and once it is closed
  std::string fate;                        // why it was closed
};

}  // namespace poolchaos::reference
