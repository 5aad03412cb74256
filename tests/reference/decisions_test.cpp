// The small decisions, on a clock that is only a number.
#include <gtest/gtest.h>

#include "drivers/reference/core/backoff.hpp"
#include "drivers/reference/core/dns_cache.hpp"
#include "drivers/reference/core/timers.hpp"
#include "drivers/reference/core/transaction_state.hpp"
#include "drivers/reference/driver/shutdown.hpp"
#include "drivers/reference/mysql/errors.hpp"
#include "drivers/reference/postgresql/errors.hpp"
#include "tests/reference/fake_clock.hpp"

namespace poolchaos::reference {
namespace {

using Expiries = std::vector<Expiry>;

// Starts each layer at time zero.
Timers timers_of(std::initializer_list<std::pair<Layer, int>> layers) {
  Timeouts timeouts;
  for (const auto& [layer, ms] : layers) timeouts[layer] = Duration(ms);
  Timers timers(timeouts);
  for (const Layer layer : all_layers) timers.start(layer, at(0));
  return timers;
}

Expiries advance_to(Timers& timers, int ms) {
  Expiries expiries;
  while (const auto expiry = timers.expire(at(ms))) expiries.push_back(*expiry);
  return expiries;
}

std::optional<Layer> blamed(const Timers& timers, ErrorKind kind) {
  return timers.judge({.error = Error{.kind = kind}}, false).error->layer;
}

TEST(Timers, NoTimeoutMeansNoDeadline) {
  Timers timers = timers_of({});
  EXPECT_EQ(timers.next_deadline(), std::nullopt);
  EXPECT_EQ(advance_to(timers, 1'000'000'000), Expiries{});
  EXPECT_EQ(blamed(timers, ErrorKind::interrupted), std::nullopt);
}

TEST(Timers, CancelDoesNotMoveTheSocketDeadline) {
  Timers timers = timers_of({{Layer::statement, 100}, {Layer::socket, 300}});
  EXPECT_EQ(advance_to(timers, 99), Expiries{});
  EXPECT_EQ(advance_to(timers, 100), (Expiries{{Layer::statement, Reaction::cancel}}));
  EXPECT_EQ(timers.next_deadline(), at(300));
  EXPECT_EQ(advance_to(timers, 300), (Expiries{{Layer::socket, Reaction::abort}}));
  EXPECT_EQ(blamed(timers, ErrorKind::fatal), Layer::socket);
}

TEST(Timers, OnlyAnInterruptedStatementIsBlamedOnTheCancel) {
  Timers timers = timers_of({{Layer::statement, 100}});
  advance_to(timers, 100);
  EXPECT_EQ(blamed(timers, ErrorKind::interrupted), Layer::statement);
  EXPECT_EQ(blamed(timers, ErrorKind::ordinary), std::nullopt);
  EXPECT_EQ(blamed(timers, ErrorKind::fatal), std::nullopt);
}

TEST(Timers, NothingFiresAfterAnAbort) {
  Timers statement = timers_of({{Layer::statement, 200}, {Layer::socket, 100}});
  EXPECT_EQ(advance_to(statement, 500), (Expiries{{Layer::socket, Reaction::abort}}));
  Timers borrow = timers_of({{Layer::acquire, 100}, {Layer::validation, 100}, {Layer::socket, 100}});
  EXPECT_EQ(advance_to(borrow, 100), (Expiries{{Layer::acquire, Reaction::abort}}));
}

TEST(Timers, EachWaitRestartsTheSocketTimer) {
  Timers timers = timers_of({{Layer::socket, 100}});
  timers.start(Layer::socket, at(90));
  EXPECT_EQ(timers.next_deadline(), at(190));
}

TEST(Timers, TransactionSilencesTheStatementTimer) {
  Timers timers = timers_of({{Layer::transaction, 100}, {Layer::statement, 200}});
  EXPECT_EQ(advance_to(timers, 500), (Expiries{{Layer::transaction, Reaction::cancel}}));
  EXPECT_EQ(blamed(timers, ErrorKind::interrupted), Layer::transaction);
}

TEST(Timers, TransactionFiresAfterStatementWithoutASecondCancel) {
  Timers timers = timers_of({{Layer::transaction, 200}, {Layer::statement, 100}});
  EXPECT_EQ(advance_to(timers, 500),
            (Expiries{{Layer::statement, Reaction::cancel}, {Layer::transaction, Reaction::none}}));
  EXPECT_EQ(blamed(timers, ErrorKind::interrupted), Layer::statement);
}

TEST(Timers, LateSuccessStandsUnlessItWillBeRolledBack) {
  Timers timers = timers_of({{Layer::transaction, 200}, {Layer::statement, 100}});
  advance_to(timers, 100);
  EXPECT_EQ(timers.judge({.value = "1"}, true).value, "1");
  advance_to(timers, 200);
  EXPECT_EQ(timers.judge({.value = "1"}, false).value, "1");
  EXPECT_EQ(timers.judge({.value = "1"}, true).error.value().layer, Layer::transaction);
}

TEST(TransactionState, ExpiresOnceAndStaysExpiredUntilEnded) {
  TransactionState transaction;
  transaction.begin(at(100));
  EXPECT_FALSE(transaction.expire(at(99)));
  EXPECT_TRUE(transaction.expire(at(100)));
  EXPECT_FALSE(transaction.expire(at(101)));
  EXPECT_TRUE(transaction.expired());
  transaction.end();
  EXPECT_FALSE(transaction.expired());
}

TEST(TransactionState, EndingStopsTheTimer) {
  TransactionState transaction;
  transaction.begin(at(100));
  transaction.end();
  EXPECT_FALSE(transaction.expire(at(100)));
}

TEST(DnsCache, KeepsAnAnswerForItsLifetime) {
  const Addresses answer{"192.0.2.1"};
  DnsCache off(Duration(0));
  DnsCache brief(Duration(100));
  DnsCache forever(std::nullopt);
  for (DnsCache* cache : {&off, &brief, &forever}) {
    EXPECT_EQ(cache->find(at(0)), std::nullopt);
    cache->store(answer, at(10));
  }
  EXPECT_EQ(off.find(at(10)), std::nullopt);
  EXPECT_EQ(brief.find(at(109)), answer);
  EXPECT_EQ(brief.find(at(110)), std::nullopt);
  EXPECT_EQ(forever.find(at(1'000'000'000)), answer);
}

TEST(MysqlErrors, AreClassifiedByNumber) {
  for (const MysqlServer server : {MysqlServer::mariadb, MysqlServer::mysql}) {
    for (const unsigned code : {1053, 1153, 1927, 2002, 2006, 2013, 2026, 5013}) {
      EXPECT_EQ(classify_mysql_error(code, server), ErrorKind::fatal) << code;
    }
    for (const unsigned code : {1062, 1064, 1205, 1213, 1969, 3024}) {
      EXPECT_EQ(classify_mysql_error(code, server), ErrorKind::ordinary) << code;
    }
    for (const unsigned code : {1290, 1792, 1836}) {
      EXPECT_EQ(classify_mysql_error(code, server), ErrorKind::read_only) << code;
    }
    EXPECT_EQ(classify_mysql_error(1317, server), ErrorKind::interrupted);
  }
  EXPECT_EQ(classify_mysql_error(4031, MysqlServer::mysql), ErrorKind::fatal);
  EXPECT_EQ(classify_mysql_error(4031, MysqlServer::mariadb), ErrorKind::ordinary);
}

TEST(PostgresqlErrors, AreClassifiedBySeverityAndThenByState) {
  EXPECT_EQ(classify_postgresql_error("FATAL", "57P01"), ErrorKind::fatal);
  EXPECT_EQ(classify_postgresql_error("PANIC", "XX000"), ErrorKind::fatal);
  EXPECT_EQ(classify_postgresql_error("ERROR", "57014"), ErrorKind::interrupted);
  EXPECT_EQ(classify_postgresql_error("ERROR", "25006"), ErrorKind::read_only);
  EXPECT_EQ(classify_postgresql_error("ERROR", "08001"), ErrorKind::ordinary);
}

TEST(Backoff, DoublesForEachRetryUpToItsMaximum) {
  Backoff backoff({Duration(100), Duration(300)});
  backoff.attempted(at(0));
  EXPECT_EQ(backoff.not_before(), at(0));
  backoff.failed(at(10));
  backoff.failed(at(20));
  EXPECT_EQ(backoff.not_before(), at(120));
  backoff.attempted(at(120));
  backoff.failed(at(130));
  EXPECT_EQ(backoff.not_before(), at(330));
  backoff.attempted(at(330));
  EXPECT_EQ(backoff.not_before(), at(630));
  backoff.reset();
  backoff.failed(at(400));
  EXPECT_EQ(backoff.not_before(), at(500));
}

TEST(Shutdown, OnlyARaceClosesThePoolUnderCallsInFlight) {
  for (const ShutdownOrder order : {ShutdownOrder::drain, ShutdownOrder::race}) {
    Shutdown shutdown(order);
    EXPECT_FALSE(shutdown.finished());
    for (const int worker : {1, 1, 2}) shutdown.operation_started(worker);
    EXPECT_FALSE(shutdown.closes_pool());
    shutdown.request();
    shutdown.call_ended(1);
    EXPECT_EQ(shutdown.closes_pool(), order == ShutdownOrder::race);
    EXPECT_FALSE(shutdown.finished());
    shutdown.call_ended(2);
    EXPECT_TRUE(shutdown.closes_pool());
    EXPECT_TRUE(shutdown.finished());
  }
}

}  // namespace
}  // namespace poolchaos::reference
