// Who gets which connection, and when its time is up, on a clock that is only a number.
#include "drivers/reference/core/pool_state.hpp"

#include <gtest/gtest.h>

#include "tests/reference/fake_clock.hpp"

namespace poolchaos::reference {
namespace {

using namespace std::chrono_literals;
using Step = Grant::Step;

Actions granted(BorrowerId borrower, ConnectionId connection, Step step) {
  return {.grants = {{borrower, connection, step}}};
}

Actions closed(std::initializer_list<ConnectionId> connections, Reason reason) {
  Actions actions;
  for (const ConnectionId connection : connections) actions.closes.push_back({connection, reason});
  return actions;
}

// At time zero, borrowers 1 to `count` each open a connection to "a", which has the borrower's number.
void borrow_new(PoolState& state, BorrowerId count) {
  for (BorrowerId borrower = 1; borrower <= count; ++borrower) {
    ASSERT_EQ(state.request(borrower, at(0)), granted(borrower, borrower, Step::connect));
    ASSERT_TRUE(state.dial(borrower, "a"));
    ASSERT_EQ(state.opened(borrower, at(0)), Actions{});
  }
}

// The same, and connection N is given back at 10 N ms.
void open_idle(PoolState& state, int count) {
  borrow_new(state, count);
  for (int id = 1; id <= count; ++id) ASSERT_EQ(state.give_back(id, at(10 * id)), Actions{});
}

TEST(PoolState, ConnectsInProgressCountTowardsMaxSize) {
  PoolState state({.max_size = 1});
  EXPECT_EQ(state.request(1, at(0)), granted(1, 1, Step::connect));
  EXPECT_EQ(state.request(2, at(0)), Actions{});
  EXPECT_EQ(state.counts(), (PoolCounts{.opening = 1, .waiting = 1}));
  EXPECT_EQ(state.remove(1, at(0)), granted(2, 2, Step::connect));
}

TEST(PoolState, HandsOverInArrivalOrderSkippingThoseWhoLeft) {
  PoolState state({.max_size = 1});
  borrow_new(state, 1);
  for (const BorrowerId borrower : {2, 3, 4}) EXPECT_EQ(state.request(borrower, at(0)), Actions{});
  state.withdraw(3);
  EXPECT_EQ(state.give_back(1, at(0)), granted(2, 1, Step::use));
  EXPECT_EQ(state.request(5, at(0)), Actions{});
  EXPECT_EQ(state.give_back(1, at(0)), granted(4, 1, Step::use));
  EXPECT_EQ(state.counts(), (PoolCounts{.total = 1, .waiting = 1}));
}

TEST(PoolState, TriesIdleConnectionsNewestFirstAndThenConnects) {
  PoolState state({.validate_on_borrow = true});
  borrow_new(state, 2);
  EXPECT_EQ(state.give_back(2, at(0)), Actions{});
  EXPECT_EQ(state.give_back(1, at(0)), Actions{});
  EXPECT_EQ(state.request(3, at(0)), granted(3, 1, Step::validate));
  EXPECT_EQ(state.replace(1, 3, at(0)), granted(3, 2, Step::validate));
  EXPECT_EQ(state.replace(2, 3, at(0)), granted(3, 3, Step::connect));
}

TEST(PoolState, FailedValidationKeepsTheBorrowersPlace) {
  PoolState state({.max_size = 1, .validate_on_borrow = true});
  borrow_new(state, 1);
  EXPECT_EQ(state.request(2, at(0)), Actions{});
  EXPECT_EQ(state.request(3, at(0)), Actions{});
  EXPECT_EQ(state.give_back(1, at(0)), granted(2, 1, Step::validate));
  EXPECT_EQ(state.replace(1, 2, at(0)), granted(2, 2, Step::connect));
}

TEST(PoolState, FillsOneAtATimeUpToMinIdleAndWithinMaxSize) {
  PoolState state({.max_size = 2, .min_idle = 1});
  EXPECT_EQ(state.start_fill(at(0)), 1U);
  EXPECT_EQ(state.next_fill(), std::nullopt);
  EXPECT_EQ(state.opened(1, at(0)), Actions{});
  EXPECT_EQ(state.next_fill(), std::nullopt);

  EXPECT_EQ(state.request(1, at(0)), granted(1, 1, Step::use));
  EXPECT_EQ(state.start_fill(at(0)), 2U);
  EXPECT_EQ(state.request(2, at(0)), Actions{});
  EXPECT_EQ(state.opened(2, at(0)), granted(2, 2, Step::use));
  EXPECT_EQ(state.next_fill(), std::nullopt);

  EXPECT_EQ(state.remove(1, at(5)), Actions{});
  EXPECT_EQ(state.start_fill(at(5)), 3U);
}

TEST(PoolState, FailedFillPausesTheFillerButNotBorrowers) {
  PoolState state({.min_idle = 1});
  EXPECT_EQ(state.start_fill(at(0)), 1U);
  EXPECT_EQ(state.connect_failed(1, at(50)), Actions{});
  EXPECT_EQ(state.next_fill(), at(1050));
  EXPECT_EQ(state.start_fill(at(1049)), std::nullopt);
  EXPECT_EQ(state.request(1, at(60)), granted(1, 2, Step::connect));
  EXPECT_EQ(state.start_fill(at(1050)), 3U);
}

TEST(PoolState, ClosedPoolGrantsAndFillsNothing) {
  PoolState state({.min_idle = 2});
  borrow_new(state, 2);
  EXPECT_EQ(state.give_back(2, at(0)), Actions{});
  EXPECT_EQ(state.close(at(0)), closed({2}, Reason::pool_closed));
  EXPECT_EQ(state.request(3, at(0)), Actions{});
  EXPECT_EQ(state.next_fill(), std::nullopt);
  EXPECT_EQ(state.give_back(1, at(0)), closed({1}, Reason::pool_closed));
}

TEST(PoolState, NothingIsEverDueByDefault) {
  PoolState state({});
  open_idle(state, 2);
  EXPECT_EQ(earlier(state.next_tick(), earlier(state.next_ping(), state.next_fill())), std::nullopt);
  EXPECT_EQ(state.server_down("a", false, at(20)), Actions{});
  EXPECT_EQ(state.request(3, at(1'000'000'000)), granted(3, 2, Step::use));
  EXPECT_EQ(state.destroyed(2, true, at(1'000'000'000)), Actions{});
}

TEST(PoolState, BrokenConnectionKeepsItsPlaceUntilItIsGivenBack) {
  PoolState state({.max_size = 1});
  borrow_new(state, 1);
  EXPECT_EQ(state.request(2, at(0)), Actions{});
  EXPECT_EQ(state.destroyed(1, true, at(1)), Actions{});
  EXPECT_EQ(state.give_back(1, at(2)), granted(2, 2, Step::connect));
}

TEST(PoolState, ValidatesOnlyAfterEnoughIdleness) {
  for (const bool on_borrow : {false, true}) {
    PoolState state({.validate_on_borrow = on_borrow, .validate_after_idle = 100ms});
    open_idle(state, 2);
    EXPECT_EQ(state.request(3, at(110)), granted(3, 2, Step::use));
    EXPECT_EQ(state.request(4, at(110)), granted(4, 1, Step::validate));
  }
}

TEST(PoolState, DeclinedGrantLeavesNoTrace) {
  PoolState state({.validate_after_idle = 100ms});
  open_idle(state, 1);
  EXPECT_EQ(state.request(2, at(200)), granted(2, 1, Step::validate));
  EXPECT_EQ(state.request(3, at(200)), granted(3, 2, Step::connect));
  for (const ConnectionId id : {1, 2}) EXPECT_EQ(state.decline(id, at(200)), Actions{});
  EXPECT_EQ(state.counts(), (PoolCounts{.total = 1, .idle = 1}));
  EXPECT_EQ(state.request(4, at(200)), granted(4, 1, Step::validate));
}

TEST(PoolState, IdleTimeoutTakesTheOldestAndKeepsMinIdle) {
  PoolState state({.min_idle = 1, .idle_timeout = 100ms});
  open_idle(state, 3);
  EXPECT_EQ(state.next_tick(), at(110));
  EXPECT_EQ(state.tick(at(109)), Actions{});
  EXPECT_EQ(state.tick(at(500)), closed({1, 2}, Reason::idle));
  EXPECT_EQ(state.next_tick(), std::nullopt);
}

TEST(PoolState, HardIdleLimitEvictsAndRefills) {
  PoolState state({.min_idle = 1, .idle_timeout = 100ms, .evict_below_min_idle = true});
  open_idle(state, 1);
  EXPECT_EQ(state.tick(at(110)), closed({1}, Reason::idle));
  EXPECT_EQ(state.start_fill(at(110)), 2U);
  EXPECT_EQ(state.opened(2, at(115)), Actions{});
  EXPECT_EQ(state.next_tick(), at(215));
}

TEST(PoolState, LifetimeEndsIdleConnectionsAtOnceAndBorrowedOnesOnReturn) {
  PoolState state({.max_lifetime = 100ms});
  borrow_new(state, 2);
  EXPECT_EQ(state.give_back(1, at(50)), Actions{});
  EXPECT_EQ(state.tick(at(100)), closed({1}, Reason::lifetime));
  EXPECT_EQ(state.next_tick(), std::nullopt);
  EXPECT_EQ(state.give_back(2, at(150)), closed({2}, Reason::lifetime));
}

TEST(PoolState, OverdueConnectionIsNotLentEvenIfTheTickIsLate) {
  PoolState state({.max_lifetime = 100ms});
  open_idle(state, 1);
  EXPECT_EQ(state.request(2, at(100)),
            (Actions{.grants = {{2, 2, Step::connect}}, .closes = {{1, Reason::lifetime}}}));
}

TEST(PoolState, PingedConnectionCountsAsIdleButIsNotLent) {
  PoolState state({.min_idle = 1, .keepalive = 100ms});
  open_idle(state, 1);
  EXPECT_EQ(state.start_ping(at(109)), std::nullopt);
  EXPECT_EQ(state.start_ping(at(110)), 1U);
  EXPECT_EQ(state.next_ping(), std::nullopt);
  EXPECT_EQ(state.next_fill(), std::nullopt);
  EXPECT_EQ(state.request(2, at(111)), granted(2, 2, Step::connect));
  EXPECT_EQ(state.give_back(1, at(115)), Actions{});
  EXPECT_EQ(state.next_ping(), at(215));
}

TEST(PoolState, PingDoesNotCountAsUse) {
  PoolState state({.keepalive = 100ms, .idle_timeout = 150ms});
  open_idle(state, 2);
  EXPECT_EQ(state.start_ping(at(110)), 1U);
  EXPECT_EQ(state.give_back(1, at(111)), Actions{});
  EXPECT_EQ(state.request(3, at(112)), granted(3, 2, Step::use));
  EXPECT_EQ(state.tick(at(160)), closed({1}, Reason::idle));
}

TEST(PoolState, FatalErrorPurgesIdleConnectionsOnly) {
  PoolState state({.keepalive = 100ms, .purge_on_fatal = true});
  open_idle(state, 5);
  for (const BorrowerId id : {5, 4, 3}) EXPECT_EQ(state.request(id, at(50)), granted(id, id, Step::use));
  EXPECT_EQ(state.start_ping(at(110)), 1U);
  EXPECT_EQ(state.destroyed(5, /*fatal_error=*/false, at(110)), Actions{});
  EXPECT_EQ(state.destroyed(4, /*fatal_error=*/true, at(110)), closed({2}, Reason::purged));
  EXPECT_EQ(state.give_back(1, at(111)), closed({1}, Reason::purged));
  EXPECT_EQ(state.give_back(3, at(111)), Actions{});
}

TEST(PoolState, BackoffHoldsBorrowersAndLetsOneRetryAtATime) {
  PoolState state({.reconnect_backoff = BackoffRange{100ms, 1s}});
  EXPECT_EQ(state.request(1, at(0)), granted(1, 1, Step::connect));
  EXPECT_EQ(state.connect_failed(1, at(10)), Actions{});
  EXPECT_EQ(state.next_tick(), std::nullopt);
  for (const BorrowerId borrower : {2, 3}) EXPECT_EQ(state.request(borrower, at(20)), Actions{});
  EXPECT_EQ(state.next_tick(), at(110));
  EXPECT_EQ(state.tick(at(110)), granted(2, 2, Step::connect));
  EXPECT_EQ(state.next_tick(), at(310));
  EXPECT_EQ(state.opened(2, at(120)), granted(3, 3, Step::connect));
}

TEST(PoolState, BackoffTakesThePlaceOfTheFillersPause) {
  PoolState state({.min_idle = 1, .reconnect_backoff = BackoffRange{100ms, 1s}});
  EXPECT_EQ(state.start_fill(at(0)), 1U);
  EXPECT_EQ(state.connect_failed(1, at(10)), Actions{});
  EXPECT_EQ(state.next_fill(), at(110));
}

TEST(PoolState, SingleCreatorOpensForWaitersOneAtATime) {
  PoolState state({.single_creator = true});
  EXPECT_EQ(state.next_fill(), std::nullopt);
  for (const BorrowerId borrower : {1, 2}) EXPECT_EQ(state.request(borrower, at(0)), Actions{});
  EXPECT_EQ(state.start_fill(at(0)), 1U);
  EXPECT_EQ(earlier(state.next_fill(), state.next_tick()), std::nullopt);
  EXPECT_EQ(state.opened(1, at(5)), granted(1, 1, Step::use));
  EXPECT_EQ(state.start_fill(at(5)), 2U);
}

TEST(PoolState, ReclaimsByTheStartOfTheLoan) {
  PoolState state({.reclaim_after = 100ms});
  borrow_new(state, 3);
  for (const ConnectionId id : {1, 2, 3}) EXPECT_EQ(state.rest(id, at(10)), Actions{});
  EXPECT_TRUE(state.resume(1));
  EXPECT_EQ(state.rest(1, at(90)), Actions{});
  EXPECT_TRUE(state.resume(2));
  EXPECT_EQ(state.give_back(3, at(90)), Actions{});

  EXPECT_EQ(state.tick(at(110)), (Actions{.closes = {{1, Reason::reclaimed}}, .interrupts = {2}}));
  EXPECT_EQ(state.next_tick(), std::nullopt);
  EXPECT_FALSE(state.resume(1));
  EXPECT_EQ(state.give_back(1, at(111)), Actions{});
  EXPECT_EQ(state.rest(2, at(111)), closed({2}, Reason::reclaimed));
  EXPECT_EQ(state.counts(), (PoolCounts{.total = 1, .idle = 1}));
}

// On "a", connection 1 is idle, 2 is resting, 3 is working and 4 is connecting. 5 is idle on "b".
PoolState cluster() {
  PoolState state({.purge_on_fatal = true, .failover_events = true});
  borrow_new(state, 3);
  for (const BorrowerId id : {4, 5}) EXPECT_EQ(state.request(id, at(0)), granted(id, id, Step::connect));
  EXPECT_TRUE(state.dial(4, "a") && state.dial(5, "b"));
  EXPECT_EQ(state.opened(5, at(0)), Actions{});
  for (const ConnectionId id : {1, 5}) EXPECT_EQ(state.give_back(id, at(0)), Actions{});
  EXPECT_EQ(state.rest(2, at(0)), Actions{});
  return state;
}

TEST(PoolState, UnplannedDownAbortsEverythingOnThatServerAndNothingElse) {
  PoolState state = cluster();
  EXPECT_EQ(state.server_down("a", /*planned=*/false, at(1)),
            (Actions{.closes = {{1, Reason::server_down}, {2, Reason::server_down}}, .interrupts = {3, 4}}));
  EXPECT_EQ(state.interruption(3), Reason::server_down);
  EXPECT_FALSE(state.dial(4, "b"));
  EXPECT_EQ(state.destroyed(3, /*fatal_error=*/true, at(2)), Actions{});
  EXPECT_EQ(state.replace(4, 4, at(2)), granted(4, 5, Step::use));
}

TEST(PoolState, PlannedDownLetsBorrowersFinish) {
  PoolState state = cluster();
  EXPECT_EQ(state.server_down("a", /*planned=*/true, at(1)), closed({1}, Reason::server_draining));
  EXPECT_TRUE(state.resume(2));
  EXPECT_EQ(state.opened(4, at(2)), Actions{});
  for (const ConnectionId id : {2, 3, 4}) {
    EXPECT_EQ(state.give_back(id, at(3)), closed({id}, Reason::server_draining));
  }
}

TEST(PoolState, AddressIsAvoidedUntilItIsUp) {
  PoolState state({.min_idle = 1, .failover_events = true});
  EXPECT_EQ(state.server_down("a", /*planned=*/true, at(0)), Actions{});
  EXPECT_EQ(state.start_fill(at(0)), 1U);
  EXPECT_FALSE(state.dial(1, "a"));
  EXPECT_EQ(state.connect_failed(1, at(0)), Actions{});
  EXPECT_EQ(state.server_up("a", at(5)), Actions{});
  EXPECT_EQ(state.start_fill(at(5)), 2U);
  EXPECT_TRUE(state.dial(2, "a"));
}

}  // namespace
}  // namespace poolchaos::reference
