#include "drivers/reference/core/pool_state.hpp"

#include <algorithm>
#include <utility>

namespace poolchaos::reference {

PoolState::PoolState(const PoolConfig& config)
    : config_(config), backoff_(config.reconnect_backoff.value_or(BackoffRange{})) {}

Actions PoolState::request(BorrowerId borrower, TimePoint now) {
  waiters_.push_back(borrower);
  return tick(now);
}

void PoolState::withdraw(BorrowerId borrower) {
  std::erase(waiters_, borrower);
}

Actions PoolState::replace(ConnectionId connection, BorrowerId borrower, TimePoint now) {
  waiters_.push_front(borrower);
  return remove(connection, now);
}

Actions PoolState::remove(ConnectionId connection, TimePoint now) {
  forget(connection);
  return tick(now);
}

bool PoolState::dial(ConnectionId connection, const std::string& address) {
  Entry& entry = connections_.at(connection);
  if (entry.interrupted || down_.contains(address)) return false;
  entry.address = address;
  entry.doomed.reset();  // that concerned the address tried before
  return true;
}

Actions PoolState::opened(ConnectionId connection, TimePoint now) {
  Entry& entry = connections_.at(connection);
  entry.end_of_life = deadline_after(now, config_.max_lifetime);
  backoff_.reset();
  --opening_;
  if (std::exchange(entry.use, Use::working) == Use::filling) {
    filling_ = false;
    shelve(connection, now);
  }
  return tick(now);
}

Actions PoolState::connect_failed(ConnectionId connection, TimePoint now) {
  if (config_.reconnect_backoff) {
    backoff_.failed(now);
  } else if (connections_.at(connection).use == Use::filling) {
    fill_not_before_ = now + fill_pause;
  }
  return remove(connection, now);
}

Actions PoolState::rest(ConnectionId connection, TimePoint now) {
  if (const auto found = connections_.find(connection); found != connections_.end()) {
    Entry& entry = found->second;
    entry.use = Use::resting;
    if (!entry.end_of_loan) entry.end_of_loan = deadline_after(now, config_.reclaim_after);
    if (entry.interrupted) evict(connection, *entry.doomed);
  }
  return tick(now);
}

bool PoolState::resume(ConnectionId connection) {
  const auto found = connections_.find(connection);
  if (found == connections_.end()) return false;
  found->second.use = Use::working;
  return true;
}

Actions PoolState::destroyed(ConnectionId connection, bool fatal_error, TimePoint now) {
  Entry& entry = connections_.at(connection);
  entry.destroyed = true;
  // An error that the pool itself caused says nothing about the other connections.
  if (config_.purge_on_fatal && fatal_error && !entry.interrupted) {
    for (const ConnectionId other : std::vector(idle_)) {
      if (other != connection) retire(other, Reason::purged);
    }
  }
  return tick(now);
}

Actions PoolState::give_back(ConnectionId connection, TimePoint now) {
  if (connections_.contains(connection)) shelve(connection, now);
  return tick(now);
}

Actions PoolState::decline(ConnectionId connection, TimePoint now) {
  Entry& entry = connections_.at(connection);
  if (entry.use == Use::opening) return remove(connection, now);
  if (entry.doomed || closed_) return give_back(connection, now);
  entry.use = Use::idle;
  idle_.push_back(connection);
  return tick(now);
}

std::optional<Reason> PoolState::interruption(ConnectionId connection) const {
  const Entry& entry = connections_.at(connection);
  return entry.interrupted ? entry.doomed : std::nullopt;
}

Deadline PoolState::next_fill() const {
  const bool wanted = idle_.size() < config_.min_idle || (config_.single_creator && !waiters_.empty());
  if (!wanted || filling_ || !has_room()) return std::nullopt;
  return std::max(fill_not_before_, backoff_.not_before());
}

Deadline PoolState::next_ping() const {
  return first_ping().time;
}

Deadline PoolState::next_tick() const {
  return earlier(first_eviction().time, waiters_.empty() ? std::nullopt : next_borrower_connect());
}

std::optional<ConnectionId> PoolState::start_fill(TimePoint now) {
  if (!has_passed(next_fill(), now)) return std::nullopt;
  filling_ = true;
  return add(Use::filling, now);
}

std::optional<ConnectionId> PoolState::start_ping(TimePoint now) {
  const Due due = first_ping();
  if (!has_passed(due.time, now)) return std::nullopt;
  connections_.at(due.connection).use = Use::pinging;
  return due.connection;
}

Actions PoolState::tick(TimePoint now) {
  for (Due due = first_eviction(); has_passed(due.time, now); due = first_eviction()) {
    seize(due.connection, due.reason);
  }
  for (; !waiters_.empty(); waiters_.pop_front()) {
    const auto grant = grant_to(waiters_.front(), now);
    if (!grant) break;
    pending_.grants.push_back(*grant);
  }
  return std::exchange(pending_, {});
}

Actions PoolState::server_down(const std::string& address, bool planned, TimePoint now) {
  if (!config_.failover_events) return tick(now);
  down_.insert(address);
  for (const auto& [connection, entry] : std::map(connections_)) {
    if (entry.address != address) continue;
    planned ? retire(connection, Reason::server_draining) : seize(connection, Reason::server_down);
  }
  return tick(now);
}

Actions PoolState::server_up(const std::string& address, TimePoint now) {
  if (config_.failover_events) {
    down_.erase(address);
    backoff_.reset();
    fill_not_before_ = {};
  }
  return tick(now);
}

Actions PoolState::close(TimePoint now) {
  closed_ = true;
  waiters_.clear();
  for (const auto& [connection, entry] : std::map(connections_)) {
    if (entry.use == Use::idle || entry.use == Use::pinging || entry.use == Use::filling) {
      seize(connection, Reason::pool_closed);
    }
  }
  return tick(now);
}

PoolCounts PoolState::counts() const {
  return {.total = connections_.size() - opening_,
          .idle = idle_.size(),
          .opening = opening_,
          .waiting = waiters_.size()};
}

ConnectionId PoolState::add(Use use, TimePoint now) {
  backoff_.attempted(now);
  ++opening_;
  connections_.emplace(++last_id_, Entry{.use = use});
  return last_id_;
}

void PoolState::forget(ConnectionId connection) {
  const Use use = connections_.at(connection).use;
  if (use == Use::opening || use == Use::filling) --opening_;
  if (use == Use::filling) filling_ = false;
  if (use == Use::idle || use == Use::pinging) std::erase(idle_, connection);
  connections_.erase(connection);
}

void PoolState::shelve(ConnectionId connection, TimePoint now) {
  Entry& entry = connections_.at(connection);
  if (closed_ && !entry.doomed) entry.doomed = Reason::pool_closed;
  if (entry.doomed) {
    evict(connection, *entry.doomed);
  } else if (entry.destroyed) {
    forget(connection);
  } else {
    entry.heard = now;
    entry.end_of_loan.reset();
    if (std::exchange(entry.use, Use::idle) == Use::pinging) return;
    entry.returned = now;
    idle_.push_back(connection);
  }
}

void PoolState::retire(ConnectionId connection, Reason reason) {
  Entry& entry = connections_.at(connection);
  if (entry.use == Use::idle) {
    evict(connection, reason);
  } else if (!entry.doomed) {
    entry.doomed = reason;
  }
}

void PoolState::seize(ConnectionId connection, Reason reason) {
  Entry& entry = connections_.at(connection);
  if (entry.use == Use::idle || entry.use == Use::resting) {
    evict(connection, reason);
  } else if (!std::exchange(entry.interrupted, true)) {
    entry.doomed = reason;
    pending_.interrupts.push_back(connection);
  }
}

void PoolState::evict(ConnectionId connection, Reason reason) {
  if (!connections_.at(connection).destroyed) pending_.closes.push_back({connection, reason});
  forget(connection);
}

PoolState::Due PoolState::first_eviction() const {
  Due first;
  if (!config_.idle_timeout && !config_.max_lifetime && !config_.reclaim_after) return first;
  const bool may_shrink = config_.evict_below_min_idle || idle_.size() > config_.min_idle;
  const auto consider = [&first](Due due) {
    if (earlier(first.time, due.time) != first.time) first = due;
  };
  for (const auto& [connection, entry] : connections_) {
    if (entry.use == Use::idle) {
      consider({entry.end_of_life, connection, Reason::lifetime});
      if (may_shrink)
        consider({deadline_after(entry.returned, config_.idle_timeout), connection, Reason::idle});
    } else if (!entry.interrupted) {
      consider({entry.end_of_loan, connection, Reason::reclaimed});
    }
  }
  return first;
}

PoolState::Due PoolState::first_ping() const {
  Due first;
  if (!config_.keepalive) return first;
  for (const ConnectionId connection : idle_) {
    const Entry& entry = connections_.at(connection);
    const TimePoint time = entry.heard + *config_.keepalive;
    if (entry.use == Use::idle && (!first.time || time < *first.time)) first = {time, connection};
  }
  return first;
}

Deadline PoolState::next_borrower_connect() const {
  return has_room() && !config_.single_creator ? Deadline(backoff_.not_before()) : std::nullopt;
}

std::optional<Grant> PoolState::grant_to(BorrowerId borrower, TimePoint now) {
  const auto newest = std::find_if(idle_.rbegin(), idle_.rend(), [this](ConnectionId connection) {
    return connections_.at(connection).use == Use::idle;
  });
  if (newest == idle_.rend()) {
    if (!has_passed(next_borrower_connect(), now)) return std::nullopt;
    return Grant{borrower, add(Use::opening, now), Grant::Step::connect};
  }
  const ConnectionId connection = *newest;
  idle_.erase(std::next(newest).base());
  Entry& entry = connections_.at(connection);
  entry.use = Use::working;
  const bool validate = config_.validate_after_idle ? now - entry.returned >= *config_.validate_after_idle
                                                    : config_.validate_on_borrow;
  return Grant{borrower, connection, validate ? Grant::Step::validate : Grant::Step::use};
}

}  // namespace poolchaos::reference
