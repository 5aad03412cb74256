// The threads that carry out each setting. pool_state_test.cpp has the timings.
#include <gtest/gtest.h>

#include <future>

#include "tests/reference/pool_fixture.hpp"

namespace poolchaos::reference {
namespace {

using Settings = Threads;

TEST_F(Settings, FailedValidationOnReturnDiscards) {
  config_.validate_on_return = true;
  open({{Layer::validation, 5ms}});
  borrow();
  EXPECT_EQ(idle_, 1U);
  server_.silent_pings = 1;
  borrow();
  EXPECT_EQ(server_.connections, 0);
  EXPECT_EQ(log_.take(), Layers{Layer::validation});
}

TEST_F(Settings, KeepalivePingsUntilOneTimesOutUnreported) {
  config_.keepalive = 1ms;
  open({{Layer::validation, 5ms}});
  borrow();
  ASSERT_TRUE(eventually([&] { return server_.pings >= 3; }));
  server_.silent_pings = 1;
  EXPECT_TRUE(eventually([&] { return server_.connections == 0; }));
  EXPECT_EQ(log_.take(), Layers{});
}

TEST_F(Settings, HungPingStopsNeitherEvictionNorClosing) {
  config_.keepalive = 1ms;
  config_.reclaim_after = 5ms;
  config_.min_idle = 1;
  server_.silent_pings = 1;
  open({});
  ASSERT_TRUE(eventually([&] { return server_.silent_pings == 0; }));
  borrow()->abandon();
  EXPECT_TRUE(eventually([&] { return discards_ == 1; }));
}

TEST_F(Settings, HardIdleLimitChurnsAQuietPool) {
  config_ = {.max_size = 1, .min_idle = 1, .idle_timeout = 1ms, .evict_below_min_idle = true};
  open({});
  EXPECT_TRUE(eventually([&] { return server_.opened >= 4; }));
}

TEST_F(Settings, LaterAddressesAreTriedOnlyOnRequest) {
  lookup_ = [] { return LookupResult{.addresses = {"refusing", "b", "c"}}; };
  open({});
  EXPECT_TRUE(pool_->acquire(log_).error);
  pool_.reset();

  config_.try_all_addresses = true;
  open({{Layer::connect, 5ms}});
  server_.silent_connects = 1;
  EXPECT_EQ(borrow()->endpoint().peer, "c");
  EXPECT_EQ(log_.take(), Layers{Layer::connect});
}

TEST_F(Settings, ReadOnlyErrorCostsNothingByDefault) {
  config_.purge_on_fatal = true;
  open({});
  EXPECT_TRUE(borrow()->query("read_only", {}).error);
  EXPECT_EQ(discards_, 0);
}

TEST_F(Settings, ReadOnlyErrorCanDiscardAndPurge) {
  config_.purge_on_fatal = config_.discard_on_read_only = true;
  open({});
  const auto loan = borrow();
  borrow();
  EXPECT_TRUE(loan->query("read_only", {}).error);
  EXPECT_EQ(server_.connections, 0);
}

TEST_F(Settings, BackoffWakesTheBorrowerThatItHeld) {
  config_.reconnect_backoff = {20ms, 20ms};
  open({{Layer::connect, 1ms}});
  server_.silent_connects = 1;
  const TimePoint start = Clock::now();
  EXPECT_TRUE(pool_->acquire(log_).error);
  borrow();
  EXPECT_GE(Clock::now() - start, 20ms);
}

TEST_F(Settings, AbandonedConnectionStaysBorrowedAndInItsTransaction) {
  config_.max_size = 1;
  open({{Layer::transaction, 1h}});
  auto loan = borrow();
  EXPECT_FALSE(loan->begin().error);
  loan->abandon();
  loan.reset();
  EXPECT_EQ(server_.transactions, 1);
  EXPECT_EQ(idle_, 0U);
}

TEST_F(Settings, ReclaimFreesThePlaceOfAnAbandonedOrBlockedBorrower) {
  config_ = {.max_size = 1, .reclaim_after = 5ms};
  open({});
  borrow()->abandon();
  const auto blocked = borrow();
  const Error error = blocked->query("vanish", {}).error.value();
  EXPECT_NE(error.message.find("reclaim_after"), std::string::npos) << error.message;
  EXPECT_EQ(error.layer, std::nullopt);
  EXPECT_EQ(borrow()->endpoint().port, 3);
}

TEST_F(Settings, OneStalledLoginStarvesASingleCreator) {
  config_.single_creator = true;
  config_.min_idle = 1;
  server_.silent_connects = 1;
  open({{Layer::acquire, 5ms}});
  ASSERT_TRUE(eventually([&] { return server_.silent_connects == 0; }));
  EXPECT_EQ(pool_->acquire(log_).error.value().layer, Layer::acquire);
  EXPECT_EQ(server_.opened, 1);
}

TEST_F(Settings, ConnectTimeoutFreesASingleCreator) {
  config_.single_creator = true;
  config_.reconnect_backoff = {1ms, 1ms};
  server_.silent_connects = 1;
  open({{Layer::connect, 5ms}});
  EXPECT_EQ(borrow()->endpoint().port, 2);
  EXPECT_EQ(log_.take(), Layers{});
}

TEST_F(Settings, DownEventAbortsBorrowersWhetherBlockedOrNot) {
  config_.failover_events = true;
  open({{Layer::transaction, 1h}});
  const auto resting = borrow();
  const auto blocked = borrow();
  EXPECT_FALSE(resting->begin().error);
  auto statement = std::async(std::launch::async, [&] { return blocked->query("vanish", {}); });
  EXPECT_TRUE(eventually([&] { return server_.vanished == 1; }));

  pool_->server_down("a", /*planned=*/false);
  EXPECT_TRUE(statement.get().failed_as(ErrorKind::fatal));
  EXPECT_EQ(server_.connections, 0);
  EXPECT_TRUE(resting->commit().failed_as(ErrorKind::fatal));
  EXPECT_EQ(borrow()->endpoint().peer, "b");
  EXPECT_EQ(log_.take(), Layers{});
}

TEST_F(Settings, DownEventMovesAConnectInProgressToAnotherAddress) {
  config_.failover_events = true;
  server_.silent_connects = 1;
  open({});
  auto peer = std::async(std::launch::async, [&] { return borrow()->endpoint().peer; });
  EXPECT_TRUE(eventually([&] { return server_.silent_connects == 0; }));
  pool_->server_down("a", /*planned=*/false);
  EXPECT_EQ(peer.get(), "b");

  pool_->server_down("b", /*planned=*/true);
  EXPECT_EQ(pool_->acquire(log_).error.value().message, "every address of the server is reported down");
  pool_->server_up("a");
  EXPECT_EQ(borrow()->endpoint().peer, "a");
}

TEST_F(Settings, ClosedPoolLetsABorrowerFinish) {
  open({});
  auto loan = borrow();
  EXPECT_FALSE(loan->begin().error);
  pool_->close();
  EXPECT_FALSE(loan->commit().error);
  loan.reset();
  EXPECT_EQ(server_.connections, 0);
}

}  // namespace
}  // namespace poolchaos::reference
