// Threads: borrowers, which look up, connect and validate for themselves, and up to three chores: one
// connects, one pings and one evicts, so that a hang in either of the first two stops no other. `mutex_`
// guards the members below it. It is never held while waiting for the network, and nothing under it takes a
// Lease's lock.
#pragma once

#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "drivers/reference/core/pool_state.hpp"
#include "drivers/reference/pool/backend.hpp"
#include "drivers/reference/pool/chore.hpp"
#include "drivers/reference/pool/loan.hpp"
#include "drivers/reference/pool/observers.hpp"
#include "drivers/reference/pool/place.hpp"
#include "drivers/reference/pool/resolver.hpp"

namespace poolchaos::reference {

// Carries out PoolState's decisions. It must outlive its borrowers and their loans.
class Pool {
 public:
  // Does not wait for any connection.
  Pool(const PoolConfig& config, Backend& backend, Lookup lookup, PoolObserver& observer);
  ~Pool();

  // One deadline covers waiting, validation, name lookup and connecting. `observer` must outlive the loan.
  Acquired acquire(BorrowerObserver& observer);

  // Cluster events. They do not block.
  void server_down(const std::string& address, bool planned);
  void server_up(const std::string& address);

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

  // How an attempt to fill a place ended.
  struct Opening {
    std::optional<Error> error;  // the place is free again
    bool interrupted = false;    // the place is still reserved, and empty
  };

  // pool_borrow.cpp
  std::optional<Grant> await_grant(Borrower& borrower, std::optional<ConnectionId> replacing);
  Acquired lend(ConnectionId id, Borrower& borrower);
  Acquired turn_away(const Borrower& borrower, std::string_view activity);
  // Destroys a connection that fails.
  Outcome validate(Place& place, BorrowerObserver& observer, Deadline deadline);

  // pool_connect.cpp
  Opening open(ConnectionId id, BorrowerObserver& observer, Deadline deadline);
  Outcome connect(Place& place, BorrowerObserver& observer, Deadline deadline);

  // pool.cpp
  void start_chores();
  void fill(std::unique_lock<std::mutex>& lock);
  void ping(std::unique_lock<std::mutex>& lock);
  std::shared_ptr<Place> find(ConnectionId id);
  // If not, nothing disturbs a loan, and it need not tell the pool when it is at work.
  bool takes_loans_back() const { return config_.reclaim_after || config_.failover_events; }
  bool resume(ConnectionId id);
  void rest(ConnectionId id);
  void give_back(ConnectionId id);
  void free_place(ConnectionId id);
  // Closes the caller's connection but leaves its place taken. Returns why the pool had interrupted the
  // caller, if it had.
  std::optional<Reason> destroy(Place& place, std::string_view why, bool fatal_error);
  // These need the lock. apply() follows every change of `state_`.
  void close_connection(Place& place, std::string_view why);
  void apply(const Actions& actions);

  const PoolConfig config_;
  Backend& backend_;
  PoolObserver& observer_;
  Resolver resolver_;

  std::mutex mutex_;
  PoolState state_;
  std::unordered_map<ConnectionId, std::shared_ptr<Place>> places_;  // those connecting or connected
  std::unordered_map<BorrowerId, Borrower*> waiting_;
  BorrowerId last_borrower_ = 0;
  PoolCounts reported_;
  std::string last_connect_error_ = "none";
  std::list<Chore> chores_;
};

}  // namespace poolchaos::reference
