// Threads: the owner, which is blocked in the statement, and one that sends the cancel. `mutex_` guards
// `stage_` and is never held during I/O.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "drivers/reference/pool/backend.hpp"
#include "drivers/reference/pool/interrupt.hpp"

namespace poolchaos::reference {

enum class CancelFate {
  never_sent,  // and it never will be
  answered,    // the server has dealt with it
  in_doubt,    // it may yet arrive, and hit whichever statement runs then
};

// One attempt to stop a statement. It obeys the connect and socket timeouts, and reports neither.
class Cancellation {
 public:
  Cancellation(std::unique_ptr<Canceller> canceller, const Timeouts& timeouts);
  // Abandons whatever is left of the attempt, without waiting for the network.
  ~Cancellation();

  // Call it when the statement has ended. Holds back a request that has not left, and waits until `limit`
  // for the answer to one that has.
  CancelFate settle(TimePoint limit);

 private:
  enum class Stage {
    connecting,  // nothing has been sent
    withheld,    // the statement ended first
    sending,     // the request may be on its way
    answered,    // the server replied
    lost,        // the connection broke before the reply
  };

  void run(Canceller& canceller, const Timeouts& timeouts);
  bool advance(Stage from, Stage to);

  std::mutex mutex_;
  std::condition_variable changed_;
  Stage stage_ = Stage::connecting;
  Interrupt abandon_;
  std::thread thread_;
};

}  // namespace poolchaos::reference
