#include "drivers/reference/driver/worker.hpp"

#include <fmt/format.h>

#include <thread>

namespace poolchaos::reference {

Worker::Worker(std::int64_t number, const Lender& lender, Channel& channel)
    : number_(number), lender_(lender), channel_(channel) {
  std::thread([this] { serve(); }).detach();
}

void Worker::submit(Request request) {
  {
    const std::lock_guard lock(mutex_);
    requests_.push_back(std::move(request));
  }
  submitted_.notify_one();
}

void Worker::serve() {
  for (;;) {
    const Request request = next_request();
    bool goes_on = perform(request);
    for (const Request& next : request.then) goes_on = goes_on && perform(next);
  }
}

bool Worker::perform(const Request& request) {
  Outcome outcome;
  try {
    outcome = request.op == Op::acquire ? acquire(request) : use_slot(request);
  } catch (const std::exception& error) {
    outcome = Outcome::failure(error.what());
  }
  channel_.send(request.op == Op::acquire && !outcome.error
                    ? acquire_reply(request.id, slots_.at(request.slot)->endpoint())
                    : outcome_reply(request.id, outcome));
  return !outcome.error;
}

Request Worker::next_request() {
  std::unique_lock lock(mutex_);
  submitted_.wait(lock, [this] { return !requests_.empty(); });
  Request request = std::move(requests_.front());
  requests_.pop_front();
  return request;
}

Outcome Worker::acquire(const Request& request) {
  if (slots_.contains(request.slot)) return Outcome::failure(fmt::format("slot {} is in use", request.slot));
  Acquired acquired = lender_(*this);
  if (!acquired.error) slots_.emplace(request.slot, std::move(acquired.loan));
  return {.error = std::move(acquired.error)};
}

Outcome Worker::use_slot(const Request& request) {
  const auto slot = slots_.find(request.slot);
  if (slot == slots_.end()) return Outcome::failure(fmt::format("slot {} holds no connection", request.slot));
  Loan& loan = *slot->second;
  switch (request.op) {
    case Op::query:
      return loan.query(request.sql, request.timeout);
    case Op::begin:
      return loan.begin();
    case Op::commit:
      return loan.commit();
    case Op::rollback:
      return loan.rollback();
    case Op::abandon:
      loan.abandon();
      [[fallthrough]];
    case Op::release:
      slots_.erase(slot);
      return {};
    default:
      return Outcome::failure("not an operation on a connection");
  }
}

void Worker::phase_started(Phase phase, const Endpoint& endpoint) {
  channel_.send(phase_event(number_, phase, endpoint));
}

void Worker::timed_out(Layer layer) {
  channel_.send(timeout_event(number_, layer));
}

}  // namespace poolchaos::reference
