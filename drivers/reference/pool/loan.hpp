#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "drivers/reference/core/types.hpp"

namespace poolchaos::reference {

// A borrowed connection, as the application sees it. Destroying it gives the connection back.
class Loan {
 public:
  virtual ~Loan() = default;

  // A `timeout` takes the place of the pool's statement timeout.
  virtual Outcome query(std::string_view sql, Timeout timeout) = 0;
  virtual Outcome begin() = 0;
  virtual Outcome commit() = 0;
  // Succeeds at once if the transaction has expired or the connection is gone.
  virtual Outcome rollback() = 0;
  // Makes the destructor leave the connection as it is: borrowed, and perhaps in a transaction.
  virtual void abandon() = 0;

  virtual bool in_transaction() = 0;
  virtual Endpoint endpoint() const = 0;
};

// Exactly one of the two is set.
struct Acquired {
  std::unique_ptr<Loan> loan;
  std::optional<Error> error;
};

}  // namespace poolchaos::reference
