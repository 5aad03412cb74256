// Threads: the borrower, and an alarm while a transaction has a deadline. `mutex_` guards the three members
// below it and is held for a whole operation, I/O included, because a connection does one thing at a time. So
// a running operation watches the transaction's deadline itself, and the alarm covers the time in between.
// Only the borrower touches `alarm_`, and never destroys it under the lock.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string_view>

#include "drivers/reference/core/transaction_state.hpp"
#include "drivers/reference/pool/alarm.hpp"
#include "drivers/reference/pool/loan.hpp"
#include "drivers/reference/pool/observers.hpp"
#include "drivers/reference/pool/place.hpp"

namespace poolchaos::reference {

class Cancellation;
class Pool;

// The pool's own loan. A connection that breaks is closed on the spot, and later statements fail at once.
class Lease final : public Loan {
 public:
  // The longest wait for the answer to a cancel once its statement has ended.
  static constexpr Duration cancel_grace{1000};

  Lease(Pool& pool, std::shared_ptr<Place> place, BorrowerObserver& observer);
  // Rolls back what is open and gives the connection back.
  ~Lease() override;

  Outcome query(std::string_view sql, Timeout timeout) override;
  Outcome begin() override;
  Outcome commit() override;
  Outcome rollback() override;
  void abandon() override { abandoned_ = true; }

  bool in_transaction() override;
  Endpoint endpoint() const override { return endpoint_; }

 private:
  // Holds the lock, and keeps the pool from closing the connection meanwhile.
  class Turn {
   public:
    explicit Turn(Lease& lease);
    ~Turn();

   private:
    Lease& lease_;
    std::lock_guard<std::mutex> lock_;
  };

  enum class Kind {
    statement,  // the borrower's SQL: it has the statement timeout, and can be cancelled
    control,    // begin or commit: never cancelled, since that could leave a commit in doubt
  };

  // These need a turn.
  bool transaction_open() const;
  std::optional<Error> refusal();
  Outcome run(std::string_view sql, Kind kind, const Timeouts& timeouts);
  void settle(Cancellation& cancellation, const Outcome& outcome);
  void expire_if_due();
  Outcome roll_back_on_server();
  void discard(std::string_view why, Error* cause = nullptr);
  void let_go();

  Pool& pool_;
  const Timeouts& timeouts_;
  const std::shared_ptr<Place> place_;
  const Endpoint endpoint_;
  const Interrupt* const interrupt_;  // null if nothing can raise it
  BorrowerObserver& observer_;
  bool abandoned_ = false;

  std::mutex mutex_;
  Connection* connection_;  // null once it is known to be closed
  bool taken_back_ = false;
  TransactionState transaction_;

  std::optional<Alarm> alarm_;  // last, so that it stops before what it uses is destroyed
};

}  // namespace poolchaos::reference
