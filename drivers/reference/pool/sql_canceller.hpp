#pragma once

#include <memory>
#include <string>

#include "drivers/reference/pool/backend.hpp"

namespace poolchaos::reference {

// Cancels by logging in a second time and running a statement there.
class SqlCanceller final : public Canceller {
 public:
  // `connection` is not yet connected.
  SqlCanceller(std::unique_ptr<Connection> connection, std::string address, std::string sql)
      : connection_(std::move(connection)), address_(std::move(address)), sql_(std::move(sql)) {}

  Outcome connect(Waiter& waiter) override { return connection_->connect(address_, waiter); }
  Outcome send(Waiter& waiter) override { return connection_->query(sql_, waiter); }

 private:
  std::unique_ptr<Connection> connection_;
  std::string address_;
  std::string sql_;
};

}  // namespace poolchaos::reference
