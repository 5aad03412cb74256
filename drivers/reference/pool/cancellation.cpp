#include "drivers/reference/pool/cancellation.hpp"

#include "drivers/reference/pool/operation.hpp"

namespace poolchaos::reference {

Cancellation::Cancellation(std::unique_ptr<Canceller> canceller, const Timeouts& timeouts)
    : thread_([this, canceller = std::move(canceller), timeouts] { run(*canceller, timeouts); }) {}

Cancellation::~Cancellation() {
  abandon_.raise();
  thread_.join();
}

CancelFate Cancellation::settle(TimePoint limit) {
  if (advance(Stage::connecting, Stage::withheld)) return CancelFate::never_sent;
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, limit, [this] { return stage_ != Stage::sending; });
  return stage_ == Stage::answered ? CancelFate::answered : CancelFate::in_doubt;
}

void Cancellation::run(Canceller& canceller, const Timeouts& timeouts) {
  BorrowerObserver nobody;
  Operation connecting(timeouts, nobody, &abandon_);
  if (canceller.connect(connecting).error || !advance(Stage::connecting, Stage::sending)) return;
  Operation sending(timeouts, nobody, &abandon_);
  advance(Stage::sending,
          canceller.send(sending).failed_as(ErrorKind::fatal) ? Stage::lost : Stage::answered);
}

bool Cancellation::advance(Stage from, Stage to) {
  const std::lock_guard lock(mutex_);
  if (stage_ != from) return false;
  stage_ = to;
  changed_.notify_one();
  return true;
}

}  // namespace poolchaos::reference
