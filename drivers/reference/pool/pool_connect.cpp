// From a reserved place to an open connection, for a borrower or in the background.
#include <system_error>
#include <utility>

#include "drivers/reference/pool/operation.hpp"
#include "drivers/reference/pool/pool.hpp"

namespace poolchaos::reference {

Pool::Opening Pool::open(ConnectionId id, BorrowerObserver& observer, Deadline deadline) {
  const auto place = std::make_shared<Place>(id);
  {
    const std::lock_guard lock(mutex_);
    places_.emplace(id, place);
  }
  std::optional<Error> error;
  try {
    error = connect(*place, observer, deadline).error;
  } catch (const std::system_error& failure) {
    error = backend_.error(Failure::connect, failure.what());  // out of descriptors
  }
  place->interrupt.rest();

  const std::lock_guard lock(mutex_);
  const bool out_of_time = error && error->layer == Layer::acquire;
  const bool interrupted = state_.interruption(id).has_value();
  if (error || interrupted) places_.erase(id);
  if (out_of_time) {
    // A borrower's running out of time says nothing about the server.
    apply(state_.remove(id, Clock::now()));
  } else if (interrupted) {
    return {.interrupted = true};
  } else if (error) {
    last_connect_error_ = error->message;
    apply(state_.connect_failed(id, Clock::now()));
  } else {
    apply(state_.opened(id, Clock::now()));
  }
  return {.error = std::move(error)};
}

// Each address gets the whole connect timeout, and the last one's error stands.
Outcome Pool::connect(Place& place, BorrowerObserver& observer, Deadline deadline) {
  const auto answer = resolver_.resolve(deadline);
  if (!answer || has_passed(deadline, Clock::now())) {
    observer.timed_out(Layer::acquire);
    return {.error = timeout_error(Layer::acquire, config_.timeouts)};
  }
  if (answer->addresses.empty()) return {.error = backend_.error(Failure::lookup, answer->failure)};

  Outcome outcome{.error = backend_.error(Failure::connect, "every address of the server is reported down")};
  for (const std::string& address : answer->addresses) {
    if (const std::lock_guard lock(mutex_); !state_.dial(place.id, address)) continue;
    auto connection = backend_.make_connection();
    Operation operation(config_.timeouts, observer, &place.interrupt);
    operation.timers().set(Layer::acquire, deadline);
    outcome = operation.timers().judge(connection->connect(address, operation), /*uncommitted=*/false);
    if (!outcome.error) place.connection = std::move(connection);
    if (!outcome.error || !config_.try_all_addresses || outcome.error->layer == Layer::acquire) break;
  }
  return outcome;
}

}  // namespace poolchaos::reference
