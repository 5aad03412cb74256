// A borrower's way from its request to its loan.
#include <fmt/format.h>

#include <utility>

#include "drivers/reference/pool/lease.hpp"
#include "drivers/reference/pool/operation.hpp"
#include "drivers/reference/pool/pool.hpp"

namespace poolchaos::reference {

Acquired Pool::acquire(BorrowerObserver& observer) {
  const TimePoint start = Clock::now();
  Borrower borrower{observer, start, deadline_after(start, config_.timeouts[Layer::acquire])};
  std::optional<ConnectionId> unusable;
  while (const auto grant = await_grant(borrower, unusable)) {
    const ConnectionId id = grant->connection;
    if (grant->step == Grant::Step::use) return lend(id, borrower);
    if (has_passed(borrower.deadline, Clock::now())) {
      // Starting a validation with no time left would only cost a good connection.
      const std::lock_guard lock(mutex_);
      apply(state_.decline(id, Clock::now()));
      break;
    }

    if (grant->step == Grant::Step::connect) {
      Opening opening = open(id, observer, borrower.deadline);
      if (!opening.error && !opening.interrupted) return lend(id, borrower);
      if (opening.error && opening.error->layer == Layer::acquire)
        return turn_away(borrower, "opening a connection");
      if (opening.error) return {.error = std::move(opening.error)};
    } else {
      const Outcome validation = validate(*find(id), observer, borrower.deadline);
      if (!validation.error) return lend(id, borrower);
      if (validation.error->layer == Layer::acquire) {
        free_place(id);
        return turn_away(borrower, "validating a connection");
      }
    }
    unusable = id;
  }
  if (!has_passed(borrower.deadline, Clock::now())) return {.error = Error{.message = "the pool is closed"}};
  observer.timed_out(Layer::acquire);
  return turn_away(borrower, "waiting for a connection");
}

// Empty if the deadline passed or the pool closed.
std::optional<Grant> Pool::await_grant(Borrower& borrower, std::optional<ConnectionId> replacing) {
  std::unique_lock lock(mutex_);
  if (!replacing) borrower.id = ++last_borrower_;
  waiting_.emplace(borrower.id, &borrower);
  const TimePoint now = Clock::now();
  apply(replacing ? state_.replace(*replacing, borrower.id, now) : state_.request(borrower.id, now));

  const auto decided = [&] { return borrower.grant || state_.closed(); };
  if (borrower.deadline) {
    borrower.granted.wait_until(lock, *borrower.deadline, decided);
  } else {
    borrower.granted.wait(lock, decided);
  }

  waiting_.erase(borrower.id);
  if (!borrower.grant) {
    state_.withdraw(borrower.id);
    apply({});
  }
  return std::exchange(borrower.grant, std::nullopt);
}

Acquired Pool::lend(ConnectionId id, Borrower& borrower) {
  Acquired acquired;
  acquired.loan = std::make_unique<Lease>(*this, find(id), borrower.observer);
  rest(id);
  return acquired;
}

Acquired Pool::turn_away(const Borrower& borrower, std::string_view activity) {
  const auto waited = std::chrono::duration_cast<Duration>(Clock::now() - borrower.start);
  const std::lock_guard lock(mutex_);
  const PoolCounts counts = state_.counts();
  return {.error =
              Error{.message = fmt::format("acquire timed out after {} ms while {} (max_size {}, total {}, "
                                           "idle {}, opening {}, waiting {}); last connect error: {}",
                                           waited.count(), activity, config_.max_size, counts.total,
                                           counts.idle, counts.opening, counts.waiting, last_connect_error_),
                    .layer = Layer::acquire}};
}

Outcome Pool::validate(Place& place, BorrowerObserver& observer, Deadline deadline) {
  observer.phase_started(Phase::validate, place.connection->endpoint());
  Operation operation(config_.timeouts, observer, &place.interrupt);
  operation.timers().set(Layer::acquire, deadline);
  operation.timers().start(Layer::validation, Clock::now());
  Outcome outcome = operation.timers().judge(place.connection->ping(operation), /*uncommitted=*/false);
  if (outcome.error) {
    // A borrower's running out of time says nothing about the server.
    const bool fatal = outcome.failed_as(ErrorKind::fatal) && outcome.error->layer != Layer::acquire;
    destroy(place, "validation failed: " + outcome.error->message, fatal);
  }
  return outcome;
}

}  // namespace poolchaos::reference
