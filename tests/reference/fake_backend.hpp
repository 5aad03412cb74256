// A back end whose statements are the names of things that can happen, and which counts the pool's mistakes.
//
//   slow        runs until it is cancelled
//   racy        succeeds just as its cancel connects
//   missed      succeeds just as its cancel arrives
//   unanswered  the same, but the cancel gets no answer, so it might arrive at any time
//   vanish      gets no answer, and its cancel cannot connect
//   reset       loses the connection
//   read_only   is refused by a server that takes no writes
//
// Anything else succeeds at once, as does a connect to any address but "refusing".
// A connection's plain members have no lock on purpose: ThreadSanitizer then
// reports a pool that lets two threads use it.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "drivers/reference/pool/backend.hpp"
#include "drivers/reference/pool/interrupt.hpp"

namespace poolchaos::reference {

struct FakeServer {
  // So many of the next connects and pings get no answer.
  std::atomic<int> silent_connects = 0;
  std::atomic<int> silent_pings = 0;

  // Once this is raised, the cancel of `vanish` is refused instead of ignored.
  Interrupt refuse_cancels;

  std::atomic<int> opened = 0;
  std::atomic<int> pings = 0;
  std::atomic<int> resets = 0;
  std::atomic<int> vanished = 0;
  std::atomic<int> connections = 0;
  std::atomic<int> peak_connections = 0;
  std::atomic<int> transactions = 0;
  std::atomic<int> commits = 0;
  std::atomic<int> statements_exposed_to_old_cancel = 0;
};

inline Outcome fake_failure(ErrorKind kind) {
  return {.error = Error{.message = "fake", .kind = kind}};
}

inline Outcome fake_silence(Waiter& waiter) {
  const Interrupt never;
  waiter.wait(never.descriptor(), Awaited::read);
  return fake_failure(ErrorKind::fatal);
}

struct FakeStatement {
  explicit FakeStatement(std::string_view sql) : sql(sql) {}

  const std::string sql;
  Interrupt answer;
};

class FakeCanceller final : public Canceller {
 public:
  FakeCanceller(FakeServer& server, std::shared_ptr<FakeStatement> statement,
                std::shared_ptr<std::atomic<bool>> kill_flag)
      : server_(server), statement_(std::move(statement)), kill_flag_(std::move(kill_flag)) {}

  Outcome connect(Waiter& waiter) override {
    if (statement_->sql == "vanish") {
      waiter.wait(server_.refuse_cancels.descriptor(), Awaited::read);
      return fake_failure(ErrorKind::fatal);
    }
    if (statement_->sql == "racy") statement_->answer.raise();
    return {};
  }

  Outcome send(Waiter& waiter) override {
    *kill_flag_ = true;
    statement_->answer.raise();
    return statement_->sql == "unanswered" ? fake_silence(waiter) : Outcome{};
  }

 private:
  FakeServer& server_;
  std::shared_ptr<FakeStatement> statement_;
  std::shared_ptr<std::atomic<bool>> kill_flag_;
};

class FakeConnection final : public Connection {
 public:
  explicit FakeConnection(FakeServer& server)
      : server_(server), endpoint_{static_cast<std::uint16_t>(++server.opened)} {
    const int count = ++server_.connections;
    int peak = server_.peak_connections;
    while (peak < count && !server_.peak_connections.compare_exchange_weak(peak, count)) {
    }
  }

  ~FakeConnection() override {
    set_transaction(false);
    --server_.connections;
  }

  Outcome connect(const std::string& address, Waiter& waiter) override {
    endpoint_.peer = address;
    waiter.connect_issued(endpoint_);
    if (address == "refusing") return fake_failure(ErrorKind::fatal);
    return take(server_.silent_connects) ? fake_silence(waiter) : Outcome{};
  }

  Outcome ping(Waiter& waiter) override {
    ++server_.pings;
    return take(server_.silent_pings) ? fake_silence(waiter) : Outcome{};
  }

  Outcome query(std::string_view sql, Waiter& waiter) override {
    if (*kill_flag_) ++server_.statements_exposed_to_old_cancel;
    if (sql == "reset") ++server_.resets;
    if (sql == "vanish") ++server_.vanished;
    if (sql == "reset") return fake_failure(ErrorKind::fatal);
    if (sql == "read_only") return fake_failure(ErrorKind::read_only);
    if (sql == "COMMIT" && in_transaction_) ++server_.commits;
    if (sql == "BEGIN" || sql == "COMMIT" || sql == "ROLLBACK") set_transaction(sql == "BEGIN");
    if (sql != "slow" && sql != "racy" && sql != "missed" && sql != "unanswered" && sql != "vanish")
      return {};

    statement_ = std::make_shared<FakeStatement>(sql);
    if (!waiter.wait(statement_->answer.descriptor(), Awaited::read)) return fake_failure(ErrorKind::fatal);
    if (sql != "slow") return {};
    *kill_flag_ = false;
    return fake_failure(ErrorKind::interrupted);
  }

  std::unique_ptr<Canceller> canceller() const override {
    return std::make_unique<FakeCanceller>(server_, statement_, kill_flag_);
  }

  Outcome clear_cancel(Waiter& /*waiter*/) override {
    if (statement_->sql != "unanswered") *kill_flag_ = false;
    return {};
  }

  bool in_transaction() const override { return in_transaction_; }
  const Endpoint& endpoint() const override { return endpoint_; }

 private:
  static bool take(std::atomic<int>& count) {
    int left = count;
    while (left > 0 && !count.compare_exchange_weak(left, left - 1)) {
    }
    return left > 0;
  }

  void set_transaction(bool open) {
    server_.transactions += static_cast<int>(open) - static_cast<int>(in_transaction_);
    in_transaction_ = open;
  }

  FakeServer& server_;
  Endpoint endpoint_;
  bool in_transaction_ = false;
  std::shared_ptr<FakeStatement> statement_;
  std::shared_ptr<std::atomic<bool>> kill_flag_ = std::make_shared<std::atomic<bool>>(false);
};

class FakeBackend final : public Backend {
 public:
  explicit FakeBackend(FakeServer& server) : server_(server) {}

  std::unique_ptr<Connection> make_connection() override { return std::make_unique<FakeConnection>(server_); }
  Error error(Failure /*failure*/, std::string message) const override {
    return {.message = std::move(message), .kind = ErrorKind::fatal};
  }

 private:
  FakeServer& server_;
};

}  // namespace poolchaos::reference
