#include "drivers/reference/pool/pool.hpp"

#include <fmt/core.h>

#include <utility>

#include "drivers/reference/pool/operation.hpp"

namespace poolchaos::reference {

Pool::Pool(const PoolConfig& config, Backend& backend, Lookup lookup, PoolObserver& observer)
    : config_(config),
      backend_(backend),
      observer_(observer),
      resolver_(std::move(lookup), config.dns_cache),
      state_(config) {
  if (config.min_idle > 0) filler_ = std::thread([this] { keep_filled(); });
}

Pool::~Pool() {
  close();
  if (filler_.joinable()) filler_.join();
}

void Pool::close() {
  std::vector<std::unique_ptr<Connection>> idle;  // closed after the lock is released
  const std::lock_guard lock(mutex_);
  for (const ConnectionId id : state_.close()) idle.push_back(std::move(connections_.extract(id).mapped()));
  for (const auto& [id, borrower] : waiting_) borrower->granted.notify_one();
  closing_.raise();
  fill_wanted_.notify_one();
  apply({});
}

Acquired Pool::acquire(BorrowerObserver& observer) {
  const TimePoint start = Clock::now();
  Borrower borrower{observer, start, deadline_after(start, config_.timeouts[Layer::acquire])};
  std::optional<ConnectionId> invalid;
  while (const auto grant = await_grant(borrower, invalid)) {
    const ConnectionId id = grant->connection;
    if (grant->step == Grant::Step::use) return lend(id, borrower);
    if (has_passed(borrower.deadline, Clock::now())) {
      // Starting a validation with no time left would only cost a good connection.
      grant->step == Grant::Step::validate ? give_back(id) : free_place(id);
      break;
    }
    if (grant->step == Grant::Step::connect) return open_for(id, borrower);

    const Outcome validation = validate(id, borrower);
    if (!validation.error) return lend(id, borrower);
    destroy(id, "validation failed: " + validation.error->message);
    if (validation.error->layer == Layer::acquire) {
      free_place(id);
      return turn_away(borrower, "validating a connection");
    }
    invalid = id;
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
  apply(replacing ? state_.replace(*replacing, borrower.id) : state_.request(borrower.id));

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
  acquired.lease = std::make_unique<Lease>(*this, id, find(id), borrower.observer);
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

Acquired Pool::open_for(ConnectionId id, Borrower& borrower) {
  Operation operation(config_.timeouts, borrower.observer);
  Outcome outcome = open(id, operation, borrower.deadline);
  if (!outcome.error) return lend(id, borrower);
  if (outcome.error->layer == Layer::acquire) return turn_away(borrower, "opening a connection");
  return {.error = std::move(outcome.error)};
}

Outcome Pool::validate(ConnectionId id, Borrower& borrower) {
  Connection& connection = find(id);
  borrower.observer.phase_started(Phase::validate, connection.local_port());
  Operation operation(config_.timeouts, borrower.observer);
  operation.timers().set(Layer::acquire, borrower.deadline);
  operation.timers().start(Layer::validation, Clock::now());
  return operation.timers().judge(connection.ping(operation), /*uncommitted=*/false);
}

// Puts a connection in the reserved place, or frees the place.
Outcome Pool::open(ConnectionId id, Operation& operation, Deadline deadline) {
  auto connection = backend_.make_connection();
  Outcome outcome = connect(*connection, operation, deadline);
  if (outcome.error) connection.reset();

  const std::lock_guard lock(mutex_);
  if (outcome.error) {
    // A borrower's running out of time says nothing about the server.
    if (outcome.error->layer != Layer::acquire) last_connect_error_ = outcome.error->message;
    apply(state_.remove(id, Clock::now()));
  } else {
    connections_.emplace(id, std::move(connection));
    apply(state_.opened(id));
  }
  return outcome;
}

Outcome Pool::connect(Connection& connection, Operation& operation, Deadline deadline) {
  operation.timers().set(Layer::acquire, deadline);
  const auto answer = resolver_.resolve(deadline);
  operation.progress();
  if (!answer || operation.timers().aborted())
    return {.error = timeout_error(Layer::acquire, config_.timeouts)};
  if (answer->addresses.empty()) return {.error = backend_.lookup_error(answer->failure)};
  return operation.timers().judge(connection.connect(answer->addresses.front(), operation),
                                  /*uncommitted=*/false);
}

void Pool::keep_filled() {
  std::unique_lock lock(mutex_);
  while (!state_.closed()) {
    if (const auto id = state_.start_fill(Clock::now())) {
      lock.unlock();
      BorrowerObserver nobody;
      Operation operation(config_.timeouts, nobody, &closing_);
      open(*id, operation, std::nullopt);
      lock.lock();
    } else if (const Deadline due = state_.next_fill()) {
      fill_wanted_.wait_until(lock, *due);
    } else {
      fill_wanted_.wait(lock);
    }
  }
}

Connection& Pool::find(ConnectionId id) {
  const std::lock_guard lock(mutex_);
  return *connections_.at(id);
}

void Pool::give_back(ConnectionId id) {
  std::unique_lock lock(mutex_);
  if (state_.closed()) {
    lock.unlock();
    discard(id, "the pool is closed");
  } else {
    apply(state_.give_back(id));
  }
}

void Pool::discard(ConnectionId id, std::string_view reason) {
  destroy(id, reason);
  free_place(id);
}

void Pool::destroy(ConnectionId id, std::string_view reason) {
  std::unique_lock lock(mutex_);
  const auto connection = std::move(connections_.extract(id).mapped());
  lock.unlock();
  observer_.discarded(connection->local_port(), reason);
}

void Pool::free_place(ConnectionId id) {
  const std::lock_guard lock(mutex_);
  apply(state_.remove(id, Clock::now()));
}

void Pool::apply(const Grants& grants) {
  for (const Grant& grant : grants) {
    Borrower& borrower = *waiting_.at(grant.borrower);
    borrower.grant = grant;
    borrower.granted.notify_one();
  }
  if (state_.next_fill()) fill_wanted_.notify_one();
  const PoolCounts counts = state_.counts();
  if (counts.total != reported_.total || counts.idle != reported_.idle ||
      counts.waiting != reported_.waiting) {
    reported_ = counts;
    observer_.counts_changed(counts);
  }
}

}  // namespace poolchaos::reference
