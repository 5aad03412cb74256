// The pool's decisions, on a clock that is only a number.
#include <gtest/gtest.h>

#include "drivers/reference/core/dns_cache.hpp"
#include "drivers/reference/core/pool_state.hpp"
#include "drivers/reference/core/timers.hpp"
#include "drivers/reference/core/transaction_state.hpp"
#include "drivers/reference/mysql/errors.hpp"

namespace poolchaos::reference {
namespace {

using Step = Grant::Step;

TimePoint at(int ms) {
  return TimePoint() + Duration(ms);
}

// Borrowers 1 to `count` each open a connection, which has the borrower's number.
void borrow_new(PoolState& state, BorrowerId count) {
  for (BorrowerId borrower = 1; borrower <= count; ++borrower) {
    ASSERT_EQ(state.request(borrower), (Grants{{borrower, borrower, Step::connect}}));
    ASSERT_EQ(state.opened(borrower), Grants{});
  }
}

TEST(PoolState, ConnectsInProgressCountTowardsMaxSize) {
  PoolState state({.max_size = 1});
  EXPECT_EQ(state.request(1), (Grants{{1, 1, Step::connect}}));
  EXPECT_EQ(state.request(2), Grants{});
  EXPECT_EQ(state.counts(), (PoolCounts{.opening = 1, .waiting = 1}));
  EXPECT_EQ(state.remove(1, at(0)), (Grants{{2, 2, Step::connect}}));
}

TEST(PoolState, HandsOverInArrivalOrderSkippingThoseWhoLeft) {
  PoolState state({.max_size = 1});
  borrow_new(state, 1);
  for (const BorrowerId borrower : {2, 3, 4}) EXPECT_EQ(state.request(borrower), Grants{});
  state.withdraw(3);
  EXPECT_EQ(state.give_back(1), (Grants{{2, 1, Step::use}}));
  EXPECT_EQ(state.request(5), Grants{});
  EXPECT_EQ(state.give_back(1), (Grants{{4, 1, Step::use}}));
  EXPECT_EQ(state.counts(), (PoolCounts{.total = 1, .waiting = 1}));
}

TEST(PoolState, TriesIdleConnectionsNewestFirstAndThenConnects) {
  PoolState state({.validate_on_borrow = true});
  borrow_new(state, 2);
  EXPECT_EQ(state.give_back(2), Grants{});
  EXPECT_EQ(state.give_back(1), Grants{});
  EXPECT_EQ(state.request(3), (Grants{{3, 1, Step::validate}}));
  EXPECT_EQ(state.replace(1, 3), (Grants{{3, 2, Step::validate}}));
  EXPECT_EQ(state.replace(2, 3), (Grants{{3, 3, Step::connect}}));
}

TEST(PoolState, FailedValidationKeepsTheBorrowersPlace) {
  PoolState state({.max_size = 1, .validate_on_borrow = true});
  borrow_new(state, 1);
  EXPECT_EQ(state.request(2), Grants{});
  EXPECT_EQ(state.request(3), Grants{});
  EXPECT_EQ(state.give_back(1), (Grants{{2, 1, Step::validate}}));
  EXPECT_EQ(state.replace(1, 2), (Grants{{2, 2, Step::connect}}));
}

TEST(PoolState, FillsOneAtATimeUpToMinIdleAndWithinMaxSize) {
  PoolState state({.max_size = 2, .min_idle = 1});
  EXPECT_EQ(state.start_fill(at(0)), 1U);
  EXPECT_EQ(state.next_fill(), std::nullopt);
  EXPECT_EQ(state.opened(1), Grants{});
  EXPECT_EQ(state.next_fill(), std::nullopt);

  EXPECT_EQ(state.request(1), (Grants{{1, 1, Step::use}}));
  EXPECT_EQ(state.start_fill(at(0)), 2U);
  EXPECT_EQ(state.request(2), Grants{});
  EXPECT_EQ(state.opened(2), (Grants{{2, 2, Step::use}}));
  EXPECT_EQ(state.next_fill(), std::nullopt);

  EXPECT_EQ(state.remove(1, at(5)), Grants{});
  EXPECT_EQ(state.start_fill(at(5)), 3U);
}

TEST(PoolState, FailedFillPausesTheFillerButNotBorrowers) {
  PoolState state({.min_idle = 1});
  EXPECT_EQ(state.start_fill(at(0)), 1U);
  EXPECT_EQ(state.remove(1, at(50)), Grants{});
  EXPECT_EQ(state.next_fill(), at(1050));
  EXPECT_EQ(state.start_fill(at(1049)), std::nullopt);
  EXPECT_EQ(state.request(1), (Grants{{1, 2, Step::connect}}));
  EXPECT_EQ(state.start_fill(at(1050)), 3U);
}

TEST(PoolState, ClosedPoolGrantsAndFillsNothing) {
  PoolState state({.min_idle = 2});
  borrow_new(state, 2);
  EXPECT_EQ(state.give_back(2), Grants{});
  EXPECT_EQ(state.close(), std::vector<ConnectionId>{2});
  EXPECT_EQ(state.request(3), Grants{});
  EXPECT_EQ(state.next_fill(), std::nullopt);
}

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
    for (const unsigned code : {1062, 1064, 1205, 1213, 1290, 1792, 1969, 3024}) {
      EXPECT_EQ(classify_mysql_error(code, server), ErrorKind::ordinary) << code;
    }
    EXPECT_EQ(classify_mysql_error(1317, server), ErrorKind::interrupted);
  }
  EXPECT_EQ(classify_mysql_error(4031, MysqlServer::mysql), ErrorKind::fatal);
  EXPECT_EQ(classify_mysql_error(4031, MysqlServer::mariadb), ErrorKind::ordinary);
}

}  // namespace
}  // namespace poolchaos::reference
