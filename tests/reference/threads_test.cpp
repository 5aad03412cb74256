// Borrowing, statements and transactions, with real threads.
#include <gtest/gtest.h>

#include <future>
#include <random>
#include <vector>

#include "tests/reference/pool_fixture.hpp"

namespace poolchaos::reference {
namespace {

TEST_F(Threads, CancelledStatementKeepsItsConnection) {
  open({{Layer::statement, 5ms}});
  EXPECT_EQ(borrow()->query("slow", {}).error.value().layer, Layer::statement);
  EXPECT_FALSE(borrow()->query("quick", {}).error);
  EXPECT_EQ(server_.opened, 1);
}

TEST_F(Threads, StatementsOwnTimeoutOverridesThePools) {
  open({{Layer::statement, 1h}});
  const Error error = borrow()->query("slow", 5ms).error.value();
  EXPECT_EQ(error.layer, Layer::statement);
}

TEST_F(Threads, LongerTimeoutOfAStatementSilencesThePools) {
  open({{Layer::statement, 1ms}, {Layer::socket, 20ms}});
  EXPECT_TRUE(borrow()->query("vanish", 1h).error);
  EXPECT_EQ(log_.take(), Layers{Layer::socket});
}

TEST_F(Threads, StatementThatBeatsItsCancelSucceeds) {
  open({{Layer::statement, 5ms}});
  const auto loan = borrow();
  for (const char* sql : {"racy", "missed", "quick"}) EXPECT_FALSE(loan->query(sql, {}).error) << sql;
  EXPECT_EQ(log_.take(), (Layers{Layer::statement, Layer::statement}));
}

TEST_F(Threads, UnansweredCancelCostsTheConnection) {
  open({{Layer::statement, 5ms}});
  EXPECT_FALSE(borrow()->query("unanswered", {}).error);
  EXPECT_EQ(discards_, 1);
}

TEST_F(Threads, OnlyTheSocketTimeoutEndsAStatementOnADeadNetwork) {
  open({{Layer::statement, 5ms}, {Layer::connect, 5ms}, {Layer::socket, 50ms}});
  const auto loan = borrow();
  EXPECT_EQ(loan->query("vanish", {}).error.value().layer, Layer::socket);
  EXPECT_EQ(log_.take(), (Layers{Layer::statement, Layer::socket}));
  EXPECT_EQ(discards_, 1);
  EXPECT_TRUE(loan->query("quick", {}).error);
  EXPECT_FALSE(loan->rollback().error);
}

TEST_F(Threads, TransactionExpiresInAStatementOrBetweenThem) {
  open({{Layer::transaction, 50ms}});
  const auto loan = borrow();
  for (const bool in_statement : {true, false}) {
    loan->begin();
    if (in_statement) {
      EXPECT_EQ(loan->query("slow", {}).error.value().layer, Layer::transaction);
    }
    EXPECT_TRUE(eventually([&] { return server_.transactions == 0; }));
    EXPECT_EQ(loan->query("quick", {}).error.value().layer, Layer::transaction);
    EXPECT_EQ(loan->commit().error.value().layer, Layer::transaction);
    EXPECT_FALSE(loan->rollback().error);
    EXPECT_FALSE(loan->query("quick", {}).error);
    EXPECT_EQ(log_.take(), Layers{Layer::transaction});
  }
}

TEST_F(Threads, ReleaseRollsBackEvenTheBorrowersOwnBegin) {
  open({});
  EXPECT_FALSE(borrow()->begin().error);
  EXPECT_EQ(server_.transactions, 0);
  EXPECT_FALSE(borrow()->query("BEGIN", {}).error);
  EXPECT_EQ(server_.transactions, 0);
  EXPECT_EQ(server_.opened, 1);
}

TEST_F(Threads, FailedValidationMovesOnToANewConnection) {
  config_.validate_on_borrow = true;
  open({{Layer::validation, 5ms}});
  borrow();
  server_.silent_pings = 1;
  EXPECT_EQ(borrow()->endpoint().port, 2);
  EXPECT_EQ(log_.take(), Layers{Layer::validation});
}

TEST_F(Threads, FailedConnectIsNotRetriedAndExplainsLaterTimeouts) {
  open({{Layer::acquire, 1s}, {Layer::connect, 5ms}});
  server_.silent_connects = 1;
  EXPECT_EQ(pool_->acquire(log_).error.value().layer, Layer::connect);
  const auto first = borrow();
  const auto second = borrow();
  const std::string message = pool_->acquire(log_).error.value().message;
  EXPECT_NE(message.find("total 2, idle 0"), std::string::npos) << message;
  EXPECT_NE(message.find("last connect error: connect timeout"), std::string::npos) << message;
  EXPECT_EQ(log_.take(), (Layers{Layer::connect, Layer::acquire}));
}

TEST_F(Threads, AcquireDeadlineCutsALookupShort) {
  std::promise<void> finish;
  lookup_ = [finished = finish.get_future().share()] {
    finished.wait_for(20s);
    return LookupResult{.failure = "too late"};
  };
  open({{Layer::acquire, 20ms}});
  EXPECT_EQ(pool_->acquire(log_).error.value().layer, Layer::acquire);
  EXPECT_EQ(log_.take(), Layers{Layer::acquire});
  finish.set_value();
}

TEST_F(Threads, AnswersAreCachedAndFailuresAreNot) {
  int lookups = 0;
  lookup_ = [&] {
    return ++lookups == 1 ? LookupResult{.failure = "servfail"} : LookupResult{.addresses = {"::1"}};
  };
  config_.dns_cache = std::nullopt;
  open({});
  EXPECT_EQ(pool_->acquire(log_).error.value().message, "servfail");
  const auto first = borrow();
  const auto second = borrow();
  EXPECT_EQ(lookups, 2);
}

TEST_F(Threads, RefillsAfterADiscard) {
  config_.min_idle = 2;
  open({});
  ASSERT_TRUE(eventually([&] { return idle_ == 2; }));
  EXPECT_TRUE(borrow()->query("reset", {}).error);
  EXPECT_TRUE(eventually([&] { return idle_ == 2; }));
  EXPECT_EQ(server_.opened, 3);
}

TEST_F(Threads, CloseFreesWaitersAndAStuckFiller) {
  config_ = {.max_size = 1, .min_idle = 1};
  server_.silent_connects = 1;
  open({});
  ASSERT_TRUE(eventually([&] { return server_.silent_connects == 0; }));
  auto waiter = std::async(std::launch::async, [&] { return pool_->acquire(log_); });
  EXPECT_TRUE(eventually([&] { return waiting_ == 1; }));
  pool_->close();
  EXPECT_EQ(waiter.get().error.value().message, "the pool is closed");
}

TEST_F(Threads, StressKeepsEveryInvariant) {
  config_ = {.max_size = 6,
             .min_idle = 2,
             .validate_on_borrow = true,
             .keepalive = 1ms,
             .idle_timeout = 5ms,
             .max_lifetime = 40ms,
             .purge_on_fatal = true,
             .failover_events = true,
             .dns_cache = 2ms};
  open({{Layer::acquire, 20ms},
        {Layer::connect, 3ms},
        {Layer::validation, 3ms},
        {Layer::statement, 2ms},
        {Layer::transaction, 3ms},
        {Layer::socket, 10ms}});
  std::atomic<int> acknowledged_commits = 0;
  std::atomic<int> calls = 0;
  const TimePoint limit = Clock::now() + 60s;

  const auto work = [&](unsigned seed) {
    constexpr const char* statements[] = {"quick", "quick",  "quick",      "slow",   "slow", "racy",
                                          "racy",  "missed", "unanswered", "vanish", "reset"};
    std::mt19937 random(seed);
    while (calls < 1500 && Clock::now() < limit) {
      if (random() % 20 == 0) ++server_.silent_pings;
      if (random() % 40 == 0) server_.silent_connects = 1;
      if (random() % 50 == 0) {
        pool_->server_down("a", /*planned=*/random() % 2 == 0);
        pool_->server_up("a");
      }
      const auto loan = pool_->acquire(log_).loan;
      if (!loan) continue;
      ++calls;
      const bool transaction = random() % 2 == 0 && !loan->begin().error;
      if (random() % 4 == 0) std::this_thread::sleep_for(3ms);  // so that the alarm races with the borrower
      loan->query(statements[random() % std::size(statements)], {});
      if (transaction && random() % 4 != 0 && !loan->commit().error) ++acknowledged_commits;
    }
  };
  {
    std::vector<std::jthread> workers(24);
    for (unsigned seed = 0; seed < workers.size(); ++seed) workers[seed] = std::jthread(work, seed);
  }

  EXPECT_GE(calls, 1500);
  EXPECT_EQ(server_.commits, acknowledged_commits);
  EXPECT_EQ(server_.transactions, 0);
  EXPECT_EQ(waiting_, 0U);

  // No place has leaked.
  server_.silent_pings = server_.silent_connects = 0;
  std::vector<std::unique_ptr<Loan>> loans;
  EXPECT_TRUE(eventually([&] {
    if (loans.size() == config_.max_size) return true;
    if (auto loan = pool_->acquire(log_).loan) loans.push_back(std::move(loan));
    return false;
  }));
}

}  // namespace
}  // namespace poolchaos::reference
