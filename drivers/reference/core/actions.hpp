// What PoolState tells the threads around it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace poolchaos::reference {

using BorrowerId = std::uint64_t;
using ConnectionId = std::uint64_t;  // never reused

// Gives a borrower one of the pool's `max_size` places, and says what to do with it.
struct Grant {
  enum class Step { use, validate, connect };

  BorrowerId borrower;
  ConnectionId connection;
  Step step;

  bool operator==(const Grant&) const = default;
};

// Why the pool gives up a connection that has shown no fault of its own.
enum class Reason { idle, lifetime, purged, reclaimed, server_down, server_draining, pool_closed };

constexpr std::string_view describe(Reason reason) {
  constexpr std::string_view texts[] = {
      "idle for longer than idle_timeout",
      "older than max_lifetime",
      "purged after another connection's fatal error",
      "borrowed for longer than reclaim_after",
      "its server is reported down",
      "its server is being taken down",
      "the pool is closed",
  };
  return texts[static_cast<int>(reason)];
}

struct Eviction {
  ConnectionId connection;
  Reason reason;

  bool operator==(const Eviction&) const = default;
};

// Carry out `closes` before `grants`, so that a connection never overlaps its successor.
struct Actions {
  std::vector<Grant> grants;
  std::vector<Eviction> closes;          // no thread is using these, and their places are free
  std::vector<ConnectionId> interrupts;  // a thread is using these: end its wait

  bool operator==(const Actions&) const = default;
};

struct PoolCounts {
  std::size_t total = 0;  // idle or borrowed
  std::size_t idle = 0;
  std::size_t opening = 0;
  std::size_t waiting = 0;

  bool operator==(const PoolCounts&) const = default;
};

}  // namespace poolchaos::reference
