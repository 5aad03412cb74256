// Threads: the borrower, and an alarm while a transaction has a deadline. `mutex_` guards the members below
// it and is held for a whole operation, I/O included, because a connection does one thing at a time. So a
// running operation watches the transaction's deadline itself, and the alarm covers the time in between.
// Only the borrower touches `alarm_`, and never destroys it under the lock.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "drivers/reference/core/pool_state.hpp"
#include "drivers/reference/core/transaction_state.hpp"
#include "drivers/reference/pool/alarm.hpp"
#include "drivers/reference/pool/backend.hpp"
#include "drivers/reference/pool/observers.hpp"

namespace poolchaos::reference {

class Cancellation;
class Pool;

// A borrowed connection. One that breaks is discarded on the spot, and later statements fail at once.
class Lease {
 public:
  // The longest wait for the answer to a cancel once its statement has ended.
  static constexpr Duration cancel_grace{1000};

  Lease(Pool& pool, ConnectionId id, Connection& connection, BorrowerObserver& observer);
  // Rolls back what is open and gives the connection back.
  ~Lease();

  Outcome query(std::string_view sql);
  Outcome begin();
  Outcome commit();
  // Succeeds at once if the transaction has expired or the connection is gone.
  Outcome rollback();

  std::uint16_t local_port() const { return local_port_; }

 private:
  enum class Kind {
    statement,  // the borrower's SQL: it has the statement timeout, and can be cancelled
    control,    // begin or commit: never cancelled, since that could leave a commit in doubt
  };

  // These need the lock.
  std::optional<Error> refusal();
  Outcome run(std::string_view sql, Kind kind);
  void settle(Cancellation& cancellation, const Outcome& outcome);
  void expire_if_due();
  Outcome roll_back_on_server();
  void discard(std::string reason);

  Pool& pool_;
  const Timeouts& timeouts_;
  const ConnectionId id_;
  const std::uint16_t local_port_;
  BorrowerObserver& observer_;
  std::optional<Alarm> alarm_;

  std::mutex mutex_;
  Connection* connection_;  // null once discarded
  std::string discard_reason_;
  TransactionState transaction_;
};

}  // namespace poolchaos::reference
