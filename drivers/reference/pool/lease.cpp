#include "drivers/reference/pool/lease.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "drivers/reference/pool/cancellation.hpp"
#include "drivers/reference/pool/operation.hpp"
#include "drivers/reference/pool/pool.hpp"

namespace poolchaos::reference {

Lease::Lease(Pool& pool, ConnectionId id, Connection& connection, BorrowerObserver& observer)
    : pool_(pool),
      timeouts_(pool.config_.timeouts),
      id_(id),
      local_port_(connection.local_port()),
      observer_(observer),
      connection_(&connection) {}

Lease::~Lease() {
  rollback();
  if (connection_) pool_.give_back(id_);
}

Outcome Lease::query(std::string_view sql) {
  const std::lock_guard lock(mutex_);
  if (auto error = refusal()) return {.error = std::move(error)};
  return run(sql, Kind::statement);
}

Outcome Lease::begin() {
  std::unique_lock lock(mutex_);
  if (auto error = refusal()) return {.error = std::move(error)};
  // MySQL would silently commit the first one.
  if (transaction_.open()) return Outcome::failure("a transaction is already open");
  transaction_.begin(deadline_after(Clock::now(), timeouts_[Layer::transaction]));
  Outcome outcome = run("BEGIN", Kind::control);
  if (outcome.error && transaction_.open()) transaction_.end();
  const Deadline deadline = transaction_.deadline();
  lock.unlock();

  if (deadline) {
    alarm_.emplace(*deadline, [this] {
      const std::lock_guard alarm_lock(mutex_);
      expire_if_due();
    });
  }
  return outcome;
}

Outcome Lease::commit() {
  std::unique_lock lock(mutex_);
  if (auto error = refusal()) return {.error = std::move(error)};
  Outcome outcome = run("COMMIT", Kind::control);
  if (outcome.error) return outcome;
  transaction_.end();
  lock.unlock();
  alarm_.reset();
  return outcome;
}

Outcome Lease::rollback() {
  alarm_.reset();
  const std::lock_guard lock(mutex_);
  // The borrower's own SQL can open a transaction too.
  const bool open = connection_ && (transaction_.open() || connection_->in_transaction());
  transaction_.end();
  return open ? roll_back_on_server() : Outcome{};
}

// Why no statement may be sent now, if none may.
std::optional<Error> Lease::refusal() {
  expire_if_due();
  if (transaction_.expired()) return timeout_error(Layer::transaction, timeouts_);
  if (!connection_) return Error{.message = "the connection was discarded: " + discard_reason_};
  return std::nullopt;
}

Outcome Lease::run(std::string_view sql, Kind kind) {
  std::optional<Cancellation> cancellation;
  Operation operation(timeouts_, observer_);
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
  if (outcome.failed_as(ErrorKind::fatal)) {
    discard(outcome.error->message);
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
    Operation operation(timeouts_, observer_);
    const Outcome cleared = connection_->clear_cancel(operation);
    if (cleared.error) discard("clearing a late cancel failed: " + cleared.error->message);
  }
}

void Lease::expire_if_due() {
  if (!transaction_.expire(Clock::now())) return;
  observer_.timed_out(Layer::transaction);
  roll_back_on_server();
}

Outcome Lease::roll_back_on_server() {
  Operation operation(timeouts_, observer_);
  Outcome outcome =
      operation.timers().judge(connection_->query("ROLLBACK", operation), /*uncommitted=*/false);
  // Whatever the error, the next borrower must not inherit the transaction.
  if (outcome.error) discard("rollback failed: " + outcome.error->message);
  return outcome;
}

void Lease::discard(std::string reason) {
  if (transaction_.open()) transaction_.end();
  connection_ = nullptr;
  discard_reason_ = std::move(reason);
  pool_.discard(id_, discard_reason_);
}

}  // namespace poolchaos::reference
