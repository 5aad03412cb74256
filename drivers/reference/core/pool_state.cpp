#include "drivers/reference/core/pool_state.hpp"

namespace poolchaos::reference {

Grants PoolState::request(BorrowerId borrower) {
  waiters_.push_back(borrower);
  return serve_waiters();
}

void PoolState::withdraw(BorrowerId borrower) {
  std::erase(waiters_, borrower);
}

Grants PoolState::opened(ConnectionId connection) {
  change(connection, connections_.at(connection) == Use::filling ? Use::idle : Use::borrowed);
  return serve_waiters();
}

Grants PoolState::give_back(ConnectionId connection) {
  change(connection, Use::idle);
  return serve_waiters();
}

Grants PoolState::remove(ConnectionId connection, TimePoint now) {
  if (connections_.at(connection) == Use::filling) fill_not_before_ = now + fill_pause;
  change(connection, std::nullopt);
  return serve_waiters();
}

Grants PoolState::replace(ConnectionId connection, BorrowerId borrower) {
  change(connection, std::nullopt);
  waiters_.push_front(borrower);
  return serve_waiters();
}

Deadline PoolState::next_fill() const {
  const bool needed = !closed_ && count(Use::filling) == 0 && idle_.size() < config_.min_idle &&
                      connections_.size() < config_.max_size;
  return needed ? Deadline(fill_not_before_) : std::nullopt;
}

std::optional<ConnectionId> PoolState::start_fill(TimePoint now) {
  if (!has_passed(next_fill(), now)) return std::nullopt;
  return add(Use::filling);
}

std::vector<ConnectionId> PoolState::close() {
  closed_ = true;
  waiters_.clear();
  std::vector<ConnectionId> idle = idle_;
  for (const ConnectionId connection : idle) change(connection, std::nullopt);
  return idle;
}

PoolCounts PoolState::counts() const {
  return {.total = count(Use::idle) + count(Use::borrowed),
          .idle = count(Use::idle),
          .opening = count(Use::opening) + count(Use::filling),
          .waiting = waiters_.size()};
}

ConnectionId PoolState::add(Use use) {
  change(++last_id_, use);
  return last_id_;
}

void PoolState::change(ConnectionId connection, std::optional<Use> use) {
  if (const auto old = connections_.find(connection); old != connections_.end()) {
    --counts_[static_cast<int>(old->second)];
    if (old->second == Use::idle) std::erase(idle_, connection);
    connections_.erase(old);
  }
  if (!use) return;
  connections_.emplace(connection, *use);
  ++counts_[static_cast<int>(*use)];
  if (*use == Use::idle) idle_.push_back(connection);
}

Grants PoolState::serve_waiters() {
  Grants grants;
  for (; !closed_ && !waiters_.empty(); waiters_.pop_front()) {
    if (!idle_.empty()) {
      const ConnectionId connection = idle_.back();
      change(connection, Use::borrowed);
      grants.push_back({waiters_.front(), connection,
                        config_.validate_on_borrow ? Grant::Step::validate : Grant::Step::use});
    } else if (connections_.size() < config_.max_size) {
      grants.push_back({waiters_.front(), add(Use::opening), Grant::Step::connect});
    } else {
      break;
    }
  }
  return grants;
}

}  // namespace poolchaos::reference
