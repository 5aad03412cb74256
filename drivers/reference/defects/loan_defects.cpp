// `leak_slot`, `keep_cancelled_timers` and `retry_write`.
#include <utility>

#include "drivers/reference/defects/defects.hpp"
#include "drivers/reference/defects/timer_queue.hpp"

namespace poolchaos::reference {
namespace {

class ForwardingLoan : public Loan {
 public:
  explicit ForwardingLoan(std::unique_ptr<Loan> inner) : inner_(std::move(inner)) {}

  Outcome query(std::string_view sql, Timeout timeout) override { return inner_->query(sql, timeout); }
  Outcome begin() override { return inner_->begin(); }
  Outcome commit() override { return inner_->commit(); }
  Outcome rollback() override { return inner_->rollback(); }
  void abandon() override { inner_->abandon(); }
  bool in_transaction() override { return inner_->in_transaction(); }
  Endpoint endpoint() const override { return inner_->endpoint(); }

 protected:
  std::unique_ptr<Loan> inner_;
};

class SlotLeakingLoan final : public ForwardingLoan {
 public:
  using ForwardingLoan::ForwardingLoan;

  Outcome query(std::string_view sql, Timeout timeout) override { return watch(inner_->query(sql, timeout)); }
  Outcome begin() override { return watch(inner_->begin()); }
  Outcome commit() override { return watch(inner_->commit()); }
  Outcome rollback() override { return watch(inner_->rollback()); }

 private:
  Outcome watch(Outcome outcome) {
    if (outcome.failed_as(ErrorKind::fatal) || (outcome.error && outcome.error->layer)) abandon();
    return outcome;
  }
};

class TimerKeepingLoan final : public ForwardingLoan {
 public:
  TimerKeepingLoan(std::unique_ptr<Loan> inner, std::shared_ptr<TimerQueue> queue, Timeout statement_timeout)
      : ForwardingLoan(std::move(inner)), queue_(std::move(queue)), statement_timeout_(statement_timeout) {}

  Outcome query(std::string_view sql, Timeout timeout) override {
    const Deadline deadline = deadline_after(Clock::now(), timeout ? timeout : statement_timeout_);
    Outcome outcome = inner_->query(sql, timeout);
    if (deadline && *deadline > Clock::now()) queue_->keep_until(*deadline);
    return outcome;
  }

 private:
  const std::shared_ptr<TimerQueue> queue_;
  const Timeout statement_timeout_;
};

// What a borrower is left with when it gave its connection up and could not get another.
class EmptyLoan final : public Loan {
 public:
  Outcome query(std::string_view /*sql*/, Timeout /*timeout*/) override { return refusal(); }
  Outcome begin() override { return refusal(); }
  Outcome commit() override { return refusal(); }
  Outcome rollback() override { return {}; }
  void abandon() override {}
  bool in_transaction() override { return false; }
  Endpoint endpoint() const override { return {}; }

 private:
  static Outcome refusal() { return Outcome::failure("the connection was discarded"); }
};

class RetryingLoan final : public ForwardingLoan {
 public:
  static constexpr int most_runs = 3;

  RetryingLoan(std::unique_ptr<Loan> inner, Lender lender, BorrowerObserver& observer)
      : ForwardingLoan(std::move(inner)), lender_(std::move(lender)), observer_(observer) {}

  Outcome query(std::string_view sql, Timeout timeout) override {
    // A connection that the pool has taken back no longer knows that it was in a transaction.
    const bool retry = !begun_ && !inner_->in_transaction();
    for (int run = 1;; ++run) {
      Outcome outcome = inner_->query(sql, timeout);
      if (!retry || !outcome.failed_as(ErrorKind::fatal) || run == most_runs) return outcome;
      inner_ = std::make_unique<EmptyLoan>();  // the pool may have only this one place
      Acquired next = lender_(observer_);
      if (next.error) return {.error = std::move(next.error)};
      inner_ = std::move(next.loan);
    }
  }

  Outcome begin() override {
    begun_ = true;
    return inner_->begin();
  }

  Outcome commit() override {
    begun_ = false;
    return inner_->commit();
  }

  Outcome rollback() override {
    begun_ = false;
    return inner_->rollback();
  }

 private:
  const Lender lender_;
  BorrowerObserver& observer_;
  bool begun_ = false;
};

// Passes each loan of `lender` through `wrap`.
template <typename Wrap>
Lender wrapping(Lender lender, Wrap wrap) {
  return [lender = std::move(lender), wrap = std::move(wrap)](BorrowerObserver& observer) {
    Acquired acquired = lender(observer);
    if (acquired.loan) acquired.loan = wrap(std::move(acquired.loan), observer);
    return acquired;
  };
}

}  // namespace

Lender with_defects(Lender lender, const Defects& defects, Timeout statement_timeout) {
  if (defects.leak_slot) {
    lender = wrapping(lender, [](std::unique_ptr<Loan> loan, BorrowerObserver& /*observer*/) {
      return std::make_unique<SlotLeakingLoan>(std::move(loan));
    });
  }
  if (defects.keep_cancelled_timers) {
    const auto queue = std::make_shared<TimerQueue>();
    lender = wrapping(lender, [=](std::unique_ptr<Loan> loan, BorrowerObserver& /*observer*/) {
      return std::make_unique<TimerKeepingLoan>(std::move(loan), queue, statement_timeout);
    });
  }
  if (defects.retry_write) {
    lender = wrapping(lender, [lender](std::unique_ptr<Loan> loan, BorrowerObserver& observer) {
      return std::make_unique<RetryingLoan>(std::move(loan), lender, observer);
    });
  }
  return lender;
}

}  // namespace poolchaos::reference
