// Threads: borrowers, which look up, connect and validate for themselves, and one filler if `min_idle` is
// set. `mutex_` guards the members below it. It is never held during network I/O, and nothing under it takes
// a Lease's lock. A connection belongs to whichever thread holds its grant.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "drivers/reference/core/pool_state.hpp"
#include "drivers/reference/pool/backend.hpp"
#include "drivers/reference/pool/interrupt.hpp"
#include "drivers/reference/pool/lease.hpp"
#include "drivers/reference/pool/observers.hpp"
#include "drivers/reference/pool/resolver.hpp"

namespace poolchaos::reference {

class Operation;

// Exactly one of the two is set.
struct Acquired {
  std::unique_ptr<Lease> lease;
  std::optional<Error> error;
};

// Carries out PoolState's decisions. It must outlive its borrowers and their leases.
class Pool {
 public:
  // Does not wait for any connection.
  Pool(const PoolConfig& config, Backend& backend, Lookup lookup, PoolObserver& observer);
  ~Pool();

  // One deadline covers waiting, validation, name lookup and connecting. `observer` must outlive the lease.
  Acquired acquire(BorrowerObserver& observer);

  // Turns waiting and future borrowers away and closes the idle connections, without blocking. Borrowed ones
  // are closed as they come back.
  void close();

 private:
  friend class Lease;

  // One call of acquire(), on its stack.
  struct Borrower {
    BorrowerObserver& observer;
    TimePoint start;
    Deadline deadline;
    BorrowerId id = 0;
    std::optional<Grant> grant;
    std::condition_variable granted;
  };

  std::optional<Grant> await_grant(Borrower& borrower, std::optional<ConnectionId> replacing);
  Acquired lend(ConnectionId id, Borrower& borrower);
  Acquired turn_away(const Borrower& borrower, std::string_view activity);
  Acquired open_for(ConnectionId id, Borrower& borrower);
  Outcome validate(ConnectionId id, Borrower& borrower);
  Outcome open(ConnectionId id, Operation& operation, Deadline deadline);
  Outcome connect(Connection& connection, Operation& operation, Deadline deadline);
  void keep_filled();

  Connection& find(ConnectionId id);
  void give_back(ConnectionId id);
  void discard(ConnectionId id, std::string_view reason);
  // Closes a connection but leaves its place taken, so that its successor never overlaps it.
  void destroy(ConnectionId id, std::string_view reason);
  void free_place(ConnectionId id);
  // Follows every change of `state_`, under the lock: wakes the threads concerned and reports the counts.
  void apply(const Grants& grants);

  const PoolConfig config_;
  Backend& backend_;
  PoolObserver& observer_;
  Resolver resolver_;
  Interrupt closing_;
  std::thread filler_;

  std::mutex mutex_;
  PoolState state_;
  std::unordered_map<ConnectionId, std::unique_ptr<Connection>> connections_;
  std::unordered_map<BorrowerId, Borrower*> waiting_;
  BorrowerId last_borrower_ = 0;
  PoolCounts reported_;
  std::string last_connect_error_ = "none";
  std::condition_variable fill_wanted_;
};

}  // namespace poolchaos::reference
