// What the pool needs from a database client library. A back end never blocks and owns no timer: whenever
// its socket is not ready it calls a Waiter, so every timeout works the same on every library.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "drivers/reference/core/types.hpp"

namespace poolchaos::reference {

inline constexpr std::size_t max_value_bytes = 256;

enum class Awaited { tcp_connect, read, write };

class Waiter {
 public:
  virtual ~Waiter() = default;

  // Call it as soon as connect() has been issued.
  virtual void connect_issued(const Endpoint& endpoint) = 0;
  // Blocks until the descriptor is ready. On false the back end closes it and returns a fatal error.
  virtual bool wait(int descriptor, Awaited awaited) = 0;
  // Call it between rows, so that timers fire even if a result arrives too fast for a read to block.
  virtual void progress() = 0;
};

// Stops one connection's statement from outside. It shares nothing with that connection, so another thread
// can use it.
class Canceller {
 public:
  virtual ~Canceller() = default;

  // Reaches the address that the connection has, with no new lookup and no effect on the statement.
  virtual Outcome connect(Waiter& waiter) = 0;
  // Unless it fails fatally, the server has dealt with the request when this returns.
  virtual Outcome send(Waiter& waiter) = 0;
};

// Used by one thread at a time. The destructor says goodbye if the connection is healthy, and never blocks.
class Connection {
 public:
  virtual ~Connection() = default;

  // `address` is numeric.
  virtual Outcome connect(const std::string& address, Waiter& waiter) = 0;
  // A round trip to the server.
  virtual Outcome ping(Waiter& waiter) = 0;
  // Reads the whole result. The value is cut to `max_value_bytes`.
  virtual Outcome query(std::string_view sql, Waiter& waiter) = 0;

  // May be called from within the Waiter.
  virtual std::unique_ptr<Canceller> canceller() const = 0;
  // Makes sure that a cancel which arrived after its statement had ended is not held against the next one.
  virtual Outcome clear_cancel(Waiter& waiter) = 0;

  // As of the server's last successful answer.
  virtual bool in_transaction() const = 0;
  virtual const Endpoint& endpoint() const = 0;
};

// Failures that the pool finds by itself, without the library.
enum class Failure { lookup, connect, lost };

// Used by many threads at once.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::unique_ptr<Connection> make_connection() = 0;
  // A fatal error with the number and SQLSTATE that the library's own would have.
  virtual Error error(Failure failure, std::string message) const = 0;
};

}  // namespace poolchaos::reference
