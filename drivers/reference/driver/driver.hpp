// Threads: the main thread reads requests and hands them to workers. It never waits for the network, so it
// always sees `close` or the end of its input. Only the observer's functions run on other threads.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "drivers/reference/driver/channel.hpp"
#include "drivers/reference/driver/shutdown.hpp"
#include "drivers/reference/driver/worker.hpp"
#include "drivers/reference/pool/pool.hpp"

namespace poolchaos::reference {

// The application around the reference pool. Like its workers, it must last until the process exits.
class Driver final : private PoolObserver {
 public:
  Driver(int input, int output) : channel_(input, output) {}

  // Returns after `close`, after a shutdown, or at the end of the input.
  void serve();

 private:
  // Throws to refuse the request.
  void dispatch(const Request& request);
  void open(const Request& request);
  // Closes the pool, and sends the last reply.
  void finish(std::int64_t id);

  void discarded(const Endpoint& endpoint, std::string_view reason) override;
  void counts_changed(const PoolCounts& counts) override;

  Channel channel_;
  std::unique_ptr<Backend> backend_;
  std::optional<Pool> pool_;
  Lender lender_;
  std::map<std::int64_t, Worker> workers_;
  Shutdown shutdown_;
  std::int64_t shutdown_id_ = 0;
};

}  // namespace poolchaos::reference
