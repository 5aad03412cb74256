// Threads: the main thread submits, and the worker's own thread does the rest. `mutex_` guards `requests_`;
// only the worker's thread touches `slots_`.
#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>

#include "drivers/reference/defects/defects.hpp"
#include "drivers/reference/driver/channel.hpp"
#include "drivers/reference/protocol/messages.hpp"

namespace poolchaos::reference {

// One application thread. It may be blocked for good, so it is never joined: once constructed, a Worker must
// last until the process exits.
class Worker final : private BorrowerObserver {
 public:
  Worker(std::int64_t number, const Lender& lender, Channel& channel);

  void submit(Request request);

 private:
  [[noreturn]] void serve();
  Request next_request();
  // Replies, and says whether it succeeded.
  bool perform(const Request& request);
  Outcome acquire(const Request& request);
  Outcome use_slot(const Request& request);

  void phase_started(Phase phase, const Endpoint& endpoint) override;
  void timed_out(Layer layer) override;

  const std::int64_t number_;
  const Lender& lender_;
  Channel& channel_;
  std::map<std::int64_t, std::unique_ptr<Loan>> slots_;

  std::mutex mutex_;
  std::condition_variable submitted_;
  std::deque<Request> requests_;
};

}  // namespace poolchaos::reference
