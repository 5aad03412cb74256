// Each deliberate defect does its harm. The other files show that the pool does none without them.
#include <gtest/gtest.h>

#include <future>

#include "drivers/reference/defects/timer_queue.hpp"
#include "tests/reference/pool_fixture.hpp"

namespace poolchaos::reference {
namespace {

using Defect = Threads;

TEST_F(Defect, LeakSocketOutgrowsThePool) {
  defects_.leak_socket = true;
  config_ = {.max_size = 1, .min_idle = 1, .idle_timeout = 1ms, .evict_below_min_idle = true};
  open({});
  EXPECT_TRUE(eventually([&] { return server_.connections >= 3; }));
}

TEST_F(Defect, LeakSlotLosesAPlaceForEachBreakOrTimeout) {
  defects_.leak_slot = true;
  open({{Layer::statement, 1ms}});
  EXPECT_TRUE(borrow()->query("read_only", {}).error);
  EXPECT_EQ(idle_, 1U);
  for (const char* sql : {"reset", "slow"}) EXPECT_TRUE(borrow()->query(sql, {}).error) << sql;
  auto waiter = std::async(std::launch::async, [&] { return pool_->acquire(log_); });
  EXPECT_TRUE(eventually([&] { return waiting_ == 1; }));
  pool_->close();
  EXPECT_TRUE(waiter.get().error);
}

TEST_F(Defect, RetryWriteRunsThreeTimesButNotInATransaction) {
  defects_.retry_write = true;
  config_.max_size = 1;
  open({});
  EXPECT_TRUE(borrow()->query("reset", {}).error);
  EXPECT_EQ(server_.resets, 3);

  for (const bool own_sql : {false, true}) {
    server_.resets = 0;
    const auto loan = borrow();
    EXPECT_FALSE((own_sql ? loan->query("BEGIN", {}) : loan->begin()).error);
    EXPECT_TRUE(loan->query("reset", {}).error);
    EXPECT_EQ(server_.resets, 1);
  }
}

TEST_F(Defect, WaitForCancelOutlastsTheSocketTimeout) {
  defects_.wait_for_cancel = true;
  open({{Layer::statement, 1ms}, {Layer::connect, 1ms}, {Layer::socket, 100ms}});
  auto statement = std::async(std::launch::async, [&] { return borrow()->query("vanish", {}); });
  EXPECT_TRUE(eventually([&] { return discards_ == 1; }));
  EXPECT_EQ(statement.wait_for(50ms), std::future_status::timeout);
  server_.refuse_cancels.raise();
  EXPECT_EQ(statement.get().error.value().layer, Layer::socket);
}

TEST(TimerQueue, HoldsEachTaskUntilItsDeadline) {
  TimerQueue queue;
  queue.keep_until(Clock::now() + 1h);
  queue.keep_until(Clock::now() + 1ms);
  EXPECT_TRUE(eventually([&] { return queue.size() == 1; }));
}

}  // namespace
}  // namespace poolchaos::reference
