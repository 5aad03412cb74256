// A pool with real threads over the fake back end. In its tests, outcomes follow from the order of deadlines,
// not from how fast the machine is.
#pragma once

#include <gtest/gtest.h>

#include <utility>
#include <vector>

#include "drivers/reference/defects/defects.hpp"
#include "drivers/reference/pool/pool.hpp"
#include "tests/reference/fake_backend.hpp"

namespace poolchaos::reference {

using namespace std::chrono_literals;
using Layers = std::vector<Layer>;

template <typename Condition>
bool eventually(Condition condition) {
  const TimePoint limit = Clock::now() + 20s;
  while (!condition() && Clock::now() < limit) std::this_thread::sleep_for(1ms);
  return condition();
}

class TimeoutLog final : public BorrowerObserver {
 public:
  void timed_out(Layer layer) override {
    const std::lock_guard lock(mutex_);
    layers_.push_back(layer);
  }

  Layers take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(layers_, {});
  }

 private:
  std::mutex mutex_;
  Layers layers_;
};

class Threads : public testing::Test, public PoolObserver {
 protected:
  void open(std::initializer_list<std::pair<Layer, Duration>> timeouts) {
    for (const auto& [layer, timeout] : timeouts) config_.timeouts[layer] = timeout;
    backend_ = with_defects(std::make_unique<FakeBackend>(server_), defects_);
    pool_.emplace(config_, *backend_, lookup_, *this);
    lender_ = with_defects([this](BorrowerObserver& borrower) { return pool_->acquire(borrower); }, defects_,
                           config_.timeouts[Layer::statement]);
  }

  std::unique_ptr<Loan> borrow() {
    Acquired acquired = lender_(log_);
    if (acquired.error) throw std::runtime_error(acquired.error->message);
    return std::move(acquired.loan);
  }

  void TearDown() override {
    pool_.reset();
    if (defects_.leak_socket) return;
    EXPECT_EQ(server_.connections, 0);
    EXPECT_LE(server_.peak_connections, static_cast<int>(config_.max_size));
    EXPECT_EQ(server_.statements_exposed_to_old_cancel, 0);
  }

  void discarded(const Endpoint& /*endpoint*/, std::string_view /*reason*/) override { ++discards_; }
  void counts_changed(const PoolCounts& counts) override {
    idle_ = counts.idle;
    waiting_ = counts.waiting;
  }

  PoolConfig config_{.max_size = 2};
  Lookup lookup_ = [] { return LookupResult{.addresses = {"a", "b"}}; };
  FakeServer server_;
  Defects defects_;
  std::unique_ptr<Backend> backend_;
  TimeoutLog log_;
  std::atomic<int> discards_ = 0;
  std::atomic<std::size_t> idle_ = 0;
  std::atomic<std::size_t> waiting_ = 0;
  std::optional<Pool> pool_;
  Lender lender_;
};

}  // namespace poolchaos::reference
