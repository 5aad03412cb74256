// The reference pool as a driver. The main thread reads requests and hands them to workers; it never waits
// for the network, so it always sees `close` or the end of its input.
#include <fmt/core.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <stdexcept>

#include "drivers/reference/driver/channel.hpp"
#include "drivers/reference/driver/protocol.hpp"
#include "drivers/reference/driver/worker.hpp"
#include "drivers/reference/mysql/backend.hpp"

namespace poolchaos::reference {
namespace {

constexpr int request_descriptor = 3;
constexpr int reply_descriptor = 4;

std::unique_ptr<Backend> make_backend(const Database& database) {
  if (database.engine == "mariadb" || database.engine == "mysql") return make_mysql_backend(database);
  throw std::invalid_argument(fmt::format("unsupported engine \"{}\"", database.engine));
}

class Driver final : private PoolObserver {
 public:
  // Returns after `close` or at the end of the input.
  void serve() {
    channel_.send(hello_event(mysql_library_version()));
    while (const auto line = channel_.receive()) {
      const Request request = parse_request(*line);
      if (request.refusal) {
        refuse(request, *request.refusal);
      } else if (request.op == Op::close) {
        close(request);
        return;
      } else {
        dispatch(request);
      }
    }
  }

 private:
  void dispatch(const Request& request) {
    try {
      if (request.op == Op::open) {
        open(request);
      } else if (pool_) {
        workers_.try_emplace(request.worker, request.worker, *pool_, channel_).first->second.submit(request);
      } else {
        refuse(request, "the pool is not open");
      }
    } catch (const std::exception& error) {
      refuse(request, error.what());
    }
  }

  void open(const Request& request) {
    if (pool_) throw std::invalid_argument("the pool is already open");
    backend_ = make_backend(request.database);
    PoolObserver& observer = *this;
    pool_.emplace(request.pool, *backend_, system_lookup(request.database.host), observer);
    channel_.send(open_reply(request.id, request.pool));
  }

  void close(const Request& request) {
    // A call that is still blocked is hung. Closing the pool must not turn it into one that ended.
    channel_.mute();
    if (pool_) pool_->close();
    channel_.send_last(outcome_reply(request.id, {}));
  }

  void refuse(const Request& request, std::string reason) {
    channel_.send(outcome_reply(request.id, Outcome::failure(std::move(reason))));
  }

  void discarded(std::uint16_t local_port, std::string_view reason) override {
    channel_.send(discarded_event(local_port, reason));
  }

  void counts_changed(const PoolCounts& counts) override { channel_.send(pool_event(counts)); }

  Channel channel_{request_descriptor, reply_descriptor};
  std::unique_ptr<Backend> backend_;
  std::optional<Pool> pool_;
  std::map<std::int64_t, Worker> workers_;
};

// The usual soft limit of 1,024 is too low for a large pool and its cancels.
void raise_descriptor_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace
}  // namespace poolchaos::reference

int main() {
  std::signal(SIGPIPE, SIG_IGN);
  poolchaos::reference::raise_descriptor_limit();
  // Workers may still be using the driver, so the process leaves without running any destructor.
  poolchaos::reference::Driver driver;
  try {
    driver.serve();
    std::_Exit(EXIT_SUCCESS);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "poolchaos-reference: %s\n", error.what());
    std::_Exit(EXIT_FAILURE);
  }
}
