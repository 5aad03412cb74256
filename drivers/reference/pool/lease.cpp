#include "drivers/reference/pool/lease.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "drivers/reference/pool/cancellation.hpp"
#include "drivers/reference/pool/operation.hpp"
#include "drivers/reference/pool/pool.hpp"

namespace poolchaos::reference {

Lease::Turn::Turn(Lease& lease) : lease_(lease), lock_(lease.mutex_) {
  if (lease.pool_.resume(lease.place_->id) || !lease.connection_) return;
  lease.taken_back_ = true;
  lease.let_go();
}

Lease::Turn::~Turn() {
  lease_.pool_.rest(lease_.place_->id);
}

Lease::Lease(Pool& pool, std::shared_ptr<Place> place, BorrowerObserver& observer)
    : pool_(pool),
      timeouts_(pool.config_.timeouts),
      place_(std::move(place)),
      endpoint_(place_->connection->endpoint()),
      interrupt_(pool.takes_loans_back() ? &place_->interrupt : nullptr),
      observer_(observer),
      connection_(place_->connection.get()) {}

Lease::~Lease() {
  if (abandoned_) return;
  rollback();
  if (pool_.config_.validate_on_return) {
    const Turn turn(*this);
    if (connection_) pool_.validate(*place_, observer_, std::nullopt);
  }
  pool_.give_back(place_->id);
}

Outcome Lease::query(std::string_view sql, Timeout timeout) {
  const Turn turn(*this);
  if (auto error = refusal()) return {.error = std::move(error)};
  Timeouts timeouts = timeouts_;
  if (timeout) timeouts[Layer::statement] = timeout;
  return run(sql, Kind::statement, timeouts);
}

Outcome Lease::begin() {
  std::optional<Turn> turn(std::in_place, *this);
  if (auto error = refusal()) return {.error = std::move(error)};
  // MySQL would silently commit the first one.
  if (transaction_.open()) return Outcome::failure("a transaction is already open");
  transaction_.begin(deadline_after(Clock::now(), timeouts_[Layer::transaction]));
  Outcome outcome = run("BEGIN", Kind::control, timeouts_);
  if (outcome.error && transaction_.open()) transaction_.end();
  const Deadline deadline = transaction_.deadline();
  turn.reset();

  if (deadline) {
    alarm_.emplace(*deadline, [this] {
      const Turn alarm_turn(*this);
      expire_if_due();
    });
  }
  return outcome;
}

Outcome Lease::commit() {
  std::optional<Turn> turn(std::in_place, *this);
  if (auto error = refusal()) return {.error = std::move(error)};
  Outcome outcome = run("COMMIT", Kind::control, timeouts_);
  if (outcome.error) return outcome;
  transaction_.end();
  turn.reset();
  alarm_.reset();
  return outcome;
}

Outcome Lease::rollback() {
  alarm_.reset();
  const Turn turn(*this);
  const bool open = transaction_open();
  transaction_.end();
  return open ? roll_back_on_server() : Outcome{};
}

bool Lease::in_transaction() {
  const Turn turn(*this);
  return transaction_open();
}

// The borrower's own SQL can open a transaction too.
bool Lease::transaction_open() const {
  return connection_ && (transaction_.open() || connection_->in_transaction());
}

// Why no statement may be sent now, if none may.
std::optional<Error> Lease::refusal() {
  expire_if_due();
  if (transaction_.expired()) return timeout_error(Layer::transaction, timeouts_);
  if (connection_) return std::nullopt;
  std::string message = "the connection was discarded: " + place_->fate;
  // The borrower has had no error yet, so it gets the one that a running statement would have got.
  if (taken_back_) return pool_.backend_.error(Failure::lost, std::move(message));
  return Error{.message = std::move(message)};
}

Outcome Lease::run(std::string_view sql, Kind kind, const Timeouts& timeouts) {
  std::optional<Cancellation> cancellation;
  Operation operation(timeouts, observer_, interrupt_);
  Timers& timers = operation.timers();
  timers.set(Layer::transaction, transaction_.deadline());
  if (kind == Kind::statement) {
    timers.start(Layer::statement, Clock::now());
    operation.on_cancel([&] {
      try {
        cancellation.emplace(connection_->canceller(), timeouts_);
      } catch (const std::system_error& error) {
        // Out of threads or descriptors. The statement runs on, as after any other failed cancel.
        fmt::print(stderr, "cannot cancel a statement: {}\n", error.what());
      }
    });
  }

  Outcome answer = connection_->query(sql, operation);
  Outcome outcome = timers.judge(std::move(answer), connection_->in_transaction());
  const bool overran = timers.fired(Layer::transaction) && transaction_.expire(Clock::now());
  if (outcome.failed_as(ErrorKind::fatal) ||
      (outcome.failed_as(ErrorKind::read_only) && pool_.config_.discard_on_read_only)) {
    discard(outcome.error->message, &*outcome.error);
  } else if (cancellation) {
    settle(*cancellation, outcome);
  }
  cancellation.reset();
  if (overran && outcome.error && connection_) roll_back_on_server();
  return outcome;
}

// Keeps the connection only if the cancel cannot hit a later statement.
void Lease::settle(Cancellation& cancellation, const Outcome& outcome) {
  const Duration grace = std::min(cancel_grace, timeouts_[Layer::socket].value_or(cancel_grace));
  const CancelFate fate = cancellation.settle(Clock::now() + grace);
  if (fate == CancelFate::in_doubt) {
    discard("a cancel is unanswered and could hit a later statement");
  } else if (fate == CancelFate::answered && !outcome.failed_as(ErrorKind::interrupted)) {
    Operation operation(timeouts_, observer_, interrupt_);
    Outcome cleared = connection_->clear_cancel(operation);
    if (cleared.error) discard("clearing a late cancel failed: " + cleared.error->message, &*cleared.error);
  }
}

void Lease::expire_if_due() {
  if (!transaction_.deadline()) return;  // Most statements need not read the clock.
  if (!transaction_.expire(Clock::now())) return;
  observer_.timed_out(Layer::transaction);
  roll_back_on_server();
}

Outcome Lease::roll_back_on_server() {
  Operation operation(timeouts_, observer_, interrupt_);
  Outcome outcome =
      operation.timers().judge(connection_->query("ROLLBACK", operation), /*uncommitted=*/false);
  // Whatever the error, the next borrower must not inherit the transaction.
  if (outcome.error) discard("rollback failed: " + outcome.error->message, &*outcome.error);
  return outcome;
}

// If the pool's own interruption is behind `cause`, its message is made to say so.
void Lease::discard(std::string_view why, Error* cause) {
  const auto interruption = pool_.destroy(*place_, why, /*fatal_error=*/cause != nullptr);
  if (interruption && cause) {
    cause->message =
        fmt::format("the connection was aborted: {}: {}", describe(*interruption), cause->message);
  }
  let_go();
}

void Lease::let_go() {
  if (transaction_.open()) transaction_.end();
  connection_ = nullptr;
}

}  // namespace poolchaos::reference
