#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <unordered_map>
#include <vector>

#include "drivers/reference/core/config.hpp"

namespace poolchaos::reference {

using BorrowerId = std::uint64_t;
using ConnectionId = std::uint64_t;

// Gives a borrower one of the pool's `max_size` places, and says what to do with it.
struct Grant {
  enum class Step { use, validate, connect };

  BorrowerId borrower;
  ConnectionId connection;
  Step step;

  bool operator==(const Grant&) const = default;
};

using Grants = std::vector<Grant>;

struct PoolCounts {
  std::size_t total = 0;  // established connections, idle or borrowed
  std::size_t idle = 0;
  std::size_t opening = 0;
  std::size_t waiting = 0;

  bool operator==(const PoolCounts&) const = default;
};

// Decides who gets which connection. It has no I/O, clock or lock: outcomes go in and grants come out.
//
// Nobody waits while a connection is idle or a place is free, so a newcomer cannot overtake the queue.
class PoolState {
 public:
  // Keeps a refusing server from being hammered by background connects.
  static constexpr Duration fill_pause{1000};

  explicit PoolState(const PoolConfig& config) : config_(config) {}

  [[nodiscard]] Grants request(BorrowerId borrower);
  // The borrower stops waiting.
  void withdraw(BorrowerId borrower);
  // A connect succeeded. A borrower keeps what it opened; a background connection becomes available.
  [[nodiscard]] Grants opened(ConnectionId connection);
  // A borrowed connection comes back in good order.
  [[nodiscard]] Grants give_back(ConnectionId connection);
  // A connection is gone, or never came to be, and its place is free.
  [[nodiscard]] Grants remove(ConnectionId connection, TimePoint now);
  // The connection failed validation. Its borrower goes on without queueing again.
  [[nodiscard]] Grants replace(ConnectionId connection, BorrowerId borrower);

  // When the next background connect is due; empty while none is needed.
  Deadline next_fill() const;
  // Reserves a place for a background connect, if one is due.
  std::optional<ConnectionId> start_fill(TimePoint now);

  // Forgets the waiters and returns the idle connections, which the caller closes. From now on nothing is
  // granted or filled.
  std::vector<ConnectionId> close();
  bool closed() const { return closed_; }

  PoolCounts counts() const;

 private:
  enum class Use {
    opening,   // a borrower is connecting
    filling,   // the pool is connecting in the background
    idle,      // in `idle_`
    borrowed,  // in a borrower's hands, which includes validation
  };

  ConnectionId add(Use use);
  // Every change of use passes through here. An empty `use` forgets the connection.
  void change(ConnectionId connection, std::optional<Use> use);
  std::size_t count(Use use) const { return counts_[static_cast<int>(use)]; }
  Grants serve_waiters();

  PoolConfig config_;
  std::unordered_map<ConnectionId, Use> connections_;
  std::size_t counts_[4]{};
  std::vector<ConnectionId> idle_;  // the most recently used is last
  std::deque<BorrowerId> waiters_;  // the longest waiting is first
  ConnectionId last_id_ = 0;
  TimePoint fill_not_before_;
  bool closed_ = false;
};

}  // namespace poolchaos::reference
