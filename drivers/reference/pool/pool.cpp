// The pool's life, its background work, and the bridge between PoolState and the connections.
#include "drivers/reference/pool/pool.hpp"

#include <utility>

namespace poolchaos::reference {

Pool::Pool(const PoolConfig& config, Backend& backend, Lookup lookup, PoolObserver& observer)
    : config_(config),
      backend_(backend),
      observer_(observer),
      resolver_(std::move(lookup), config.dns_cache),
      state_(config) {
  start_chores();
}

Pool::~Pool() {
  close();
  // A chore that is still at work reviews the others, so all stop before any is destroyed.
  for (Chore& chore : chores_) chore.stop();
}

void Pool::close() {
  const std::lock_guard lock(mutex_);
  for (const auto& [id, borrower] : waiting_) borrower->granted.notify_one();
  apply(state_.close(Clock::now()));
}

void Pool::server_down(const std::string& address, bool planned) {
  const std::lock_guard lock(mutex_);
  apply(state_.server_down(address, planned, Clock::now()));
}

void Pool::server_up(const std::string& address) {
  const std::lock_guard lock(mutex_);
  apply(state_.server_up(address, Clock::now()));
}

void Pool::start_chores() {
  const std::lock_guard held(mutex_);
  if (config_.min_idle > 0 || config_.single_creator) {
    chores_.emplace_back(mutex_, [this] { return state_.next_fill(); }, [this](auto& lock) { fill(lock); });
  }
  if (config_.keepalive) {
    chores_.emplace_back(mutex_, [this] { return state_.next_ping(); }, [this](auto& lock) { ping(lock); });
  }
  chores_.emplace_back(
      mutex_, [this] { return state_.next_tick(); },
      [this](auto& /*lock*/) { apply(state_.tick(Clock::now())); });
}

void Pool::fill(std::unique_lock<std::mutex>& lock) {
  const ConnectionId id = state_.start_fill(Clock::now()).value();
  lock.unlock();
  BorrowerObserver nobody;
  if (open(id, nobody, std::nullopt).interrupted) free_place(id);
  lock.lock();
}

void Pool::ping(std::unique_lock<std::mutex>& lock) {
  const auto place = places_.at(state_.start_ping(Clock::now()).value());
  lock.unlock();
  BorrowerObserver nobody;
  validate(*place, nobody, std::nullopt);
  give_back(place->id);
  lock.lock();
}

std::shared_ptr<Place> Pool::find(ConnectionId id) {
  const std::lock_guard lock(mutex_);
  return places_.at(id);
}

bool Pool::resume(ConnectionId id) {
  if (!takes_loans_back()) return true;
  const std::lock_guard lock(mutex_);
  return state_.resume(id);
}

void Pool::rest(ConnectionId id) {
  if (!takes_loans_back()) return;
  const std::lock_guard lock(mutex_);
  apply(state_.rest(id, Clock::now()));
}

void Pool::give_back(ConnectionId id) {
  const std::lock_guard lock(mutex_);
  apply(state_.give_back(id, Clock::now()));
}

void Pool::free_place(ConnectionId id) {
  const std::lock_guard lock(mutex_);
  apply(state_.remove(id, Clock::now()));
}

std::optional<Reason> Pool::destroy(Place& place, std::string_view why, bool fatal_error) {
  const std::lock_guard lock(mutex_);
  const auto interruption = state_.interruption(place.id);
  close_connection(place, interruption ? describe(*interruption) : why);
  places_.erase(place.id);
  apply(state_.destroyed(place.id, fatal_error, Clock::now()));
  return interruption;
}

void Pool::close_connection(Place& place, std::string_view why) {
  observer_.discarded(place.connection->endpoint(), why);
  place.connection.reset();
  place.fate = why;
}

void Pool::apply(const Actions& actions) {
  for (const auto& [id, reason] : actions.closes)
    close_connection(*places_.extract(id).mapped(), describe(reason));
  for (const ConnectionId id : actions.interrupts) {
    // Without a place there is no socket to wait on, and dial() will refuse one.
    if (const auto place = places_.find(id); place != places_.end()) place->second->interrupt.raise();
  }
  for (const Grant& grant : actions.grants) {
    Borrower& borrower = *waiting_.at(grant.borrower);
    borrower.grant = grant;
    borrower.granted.notify_one();
  }
  for (Chore& chore : chores_) chore.review();

  const PoolCounts counts = state_.counts();
  if (counts.total != reported_.total || counts.idle != reported_.idle ||
      counts.waiting != reported_.waiting) {
    reported_ = counts;
    observer_.counts_changed(counts);
  }
}

}  // namespace poolchaos::reference
