#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "drivers/reference/core/actions.hpp"
#include "drivers/reference/core/backoff.hpp"
#include "drivers/reference/core/config.hpp"

namespace poolchaos::reference {

// Decides who gets which connection, and when a connection's time is up. It has no I/O, clock or lock:
// outcomes go in and actions come out. Every call that returns actions also does whatever is due at `now`.
//
// Nobody waits while a connection is idle or a connect may start, so a newcomer cannot overtake the queue.
// A connection is closed only while no thread is using it; otherwise that thread is interrupted.
class PoolState {
 public:
  // Keeps a refusing server from being hammered by background connects, unless there is a back-off.
  static constexpr Duration fill_pause{1000};

  explicit PoolState(const PoolConfig& config);

  [[nodiscard]] Actions request(BorrowerId borrower, TimePoint now);
  // The borrower stops waiting.
  void withdraw(BorrowerId borrower);
  // The connection came to nothing through no fault of its borrower, who goes on without queueing again.
  [[nodiscard]] Actions replace(ConnectionId connection, BorrowerId borrower, TimePoint now);
  // The same, but nobody goes on.
  [[nodiscard]] Actions remove(ConnectionId connection, TimePoint now);

  // Whether a connect may go to that address. If so, the connection is that server's from now on.
  bool dial(ConnectionId connection, const std::string& address);
  // A borrower keeps what it opened; a background connection becomes available.
  [[nodiscard]] Actions opened(ConnectionId connection, TimePoint now);
  [[nodiscard]] Actions connect_failed(ConnectionId connection, TimePoint now);

  // The borrower keeps the connection but is not using it. The first call starts the loan.
  [[nodiscard]] Actions rest(ConnectionId connection, TimePoint now);
  // The borrower uses it again. False if the pool has taken it back.
  bool resume(ConnectionId connection);
  // Its user has closed the connection, and keeps the place until it gives that back.
  [[nodiscard]] Actions destroyed(ConnectionId connection, bool fatal_error, TimePoint now);
  // Ends a loan or a ping. Like rest(), it ignores a connection that the pool has taken back.
  [[nodiscard]] Actions give_back(ConnectionId connection, TimePoint now);
  // Takes back a grant that was never used, so the connection has been idle all along.
  [[nodiscard]] Actions decline(ConnectionId connection, TimePoint now);
  // Why the connection's user was interrupted, if it was.
  std::optional<Reason> interruption(ConnectionId connection) const;

  // When each kind of background work is next due; empty while none is needed.
  Deadline next_fill() const;
  Deadline next_ping() const;
  Deadline next_tick() const;
  // These reserve a place to connect in, or an idle connection to ping, if that is due.
  std::optional<ConnectionId> start_fill(TimePoint now);
  std::optional<ConnectionId> start_ping(TimePoint now);
  [[nodiscard]] Actions tick(TimePoint now);

  // Cluster events, which are ignored without `failover_events`.
  [[nodiscard]] Actions server_down(const std::string& address, bool planned, TimePoint now);
  [[nodiscard]] Actions server_up(const std::string& address, TimePoint now);

  // Forgets the waiters and ends all but the borrowers' connections, which are closed as they come back.
  [[nodiscard]] Actions close(TimePoint now);
  bool closed() const { return closed_; }

  PoolCounts counts() const;

 private:
  enum class Use {
    opening,  // a borrower is connecting
    filling,  // the pool is connecting in the background
    idle,     // in `idle_`
    pinging,  // in `idle_`, but the pool is using it
    working,  // a borrower is using it, which includes validation
    resting,  // a borrower has it, between operations
  };

  struct Entry {
    Use use;
    std::string address;
    Deadline end_of_life;
    Deadline end_of_loan;
    TimePoint returned;            // when it last became idle; a ping does not count
    TimePoint heard;               // the same, but a ping counts
    std::optional<Reason> doomed;  // it is closed when it comes back
    bool interrupted = false;      // it is closed as soon as its user lets go
    bool destroyed = false;        // only the place is left
  };

  struct Due {
    Deadline time;
    ConnectionId connection = 0;
    Reason reason = Reason::idle;
  };

  ConnectionId add(Use use, TimePoint now);
  void forget(ConnectionId connection);
  void shelve(ConnectionId connection, TimePoint now);
  // Closes the connection now if it is idle, and otherwise when it comes back.
  void retire(ConnectionId connection, Reason reason);
  // Takes the connection from whoever has it.
  void seize(ConnectionId connection, Reason reason);
  void evict(ConnectionId connection, Reason reason);

  Due first_eviction() const;
  Due first_ping() const;
  Deadline next_borrower_connect() const;
  bool has_room() const { return !closed_ && connections_.size() < config_.max_size; }
  std::optional<Grant> grant_to(BorrowerId borrower, TimePoint now);

  PoolConfig config_;
  std::map<ConnectionId, Entry> connections_;
  std::vector<ConnectionId> idle_;  // the most recently used is last
  std::deque<BorrowerId> waiters_;  // the longest waiting is first
  std::set<std::string> down_;
  Actions pending_;  // collected during one call, and handed over by tick()
  ConnectionId last_id_ = 0;
  std::size_t opening_ = 0;  // in the background too
  bool filling_ = false;
  Backoff backoff_;
  TimePoint fill_not_before_;
  bool closed_ = false;
};

}  // namespace poolchaos::reference
