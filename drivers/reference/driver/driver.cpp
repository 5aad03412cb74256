#include "drivers/reference/driver/driver.hpp"

#include <iostream>
#include <stdexcept>
#include <system_error>

#include "drivers/reference/mysql/backend.hpp"
#include "drivers/reference/postgresql/backend.hpp"

namespace poolchaos::reference {
namespace {

std::unique_ptr<Backend> make_backend(const Database& database, const TcpOptions& tcp) {
  if (database.engine == "mariadb" || database.engine == "mysql") return make_mysql_backend(database, tcp);
  if (database.engine == "postgresql") return make_postgresql_backend(database, tcp);
  throw std::invalid_argument("unsupported engine \"" + database.engine + "\"");
}

}  // namespace

void Driver::serve() {
  channel_.send(hello_event(
      {{mysql_library_name(), mysql_library_version()}, {"libpq", postgresql_library_version()}}));
  while (const auto line = channel_.receive()) {
    const Request request = parse_request(*line);
    if (!request.refusal && request.op == Op::close) return finish(request.id);
    try {
      dispatch(request);
    } catch (const std::system_error& error) {
      // A thread that the machine refused is no error of the pool's, and a reply would be judged as one.
      std::cerr << "the driver cannot go on: " << error.what() << '\n';
      std::_Exit(2);
    } catch (const std::exception& error) {
      channel_.send(outcome_reply(request.id, Outcome::failure(error.what())));
    }
    if (shutdown_.finished()) return finish(shutdown_id_);
  }
}

void Driver::dispatch(const Request& request) {
  if (request.refusal) throw std::invalid_argument(*request.refusal);
  if (request.op != Op::open && !pool_) throw std::invalid_argument("the pool is not open");
  switch (request.op) {
    case Op::open:
      open(request);
      break;
    case Op::notify:
      request.event.up ? pool_->server_up(request.event.address)
                       : pool_->server_down(request.event.address, request.event.planned);
      channel_.send(outcome_reply(request.id, {}));
      break;
    case Op::end_call:
      shutdown_.call_ended(request.worker);
      channel_.send(outcome_reply(request.id, {}));
      break;
    case Op::shutdown:
      if (shutdown_.requested()) throw std::invalid_argument("a shutdown is already under way");
      shutdown_.request();
      shutdown_id_ = request.id;
      if (shutdown_.closes_pool()) pool_->close();
      break;
    default:
      shutdown_.operation_started(request.worker);
      workers_.try_emplace(request.worker, request.worker, lender_, channel_).first->second.submit(request);
  }
}

void Driver::open(const Request& request) {
  if (pool_) throw std::invalid_argument("the pool is already open");
  const auto& [config, order, defects] = request.pool;
  backend_ = with_defects(make_backend(request.database, config.tcp), defects);
  lender_ = with_defects([this](BorrowerObserver& borrower) { return pool_->acquire(borrower); }, defects,
                         config.timeouts[Layer::statement]);
  shutdown_ = Shutdown(order);
  PoolObserver& observer = *this;
  pool_.emplace(config, *backend_, system_lookup(request.database.host), observer);
  channel_.send(open_reply(request.id, request.pool));
}

void Driver::finish(std::int64_t id) {
  // A call that is still blocked is hung. Closing the pool must not turn it into one that ended.
  channel_.mute();
  if (pool_) pool_->close();
  channel_.send_last(outcome_reply(id, {}));
}

void Driver::discarded(const Endpoint& endpoint, std::string_view reason) {
  channel_.send(discarded_event(endpoint, reason));
}

void Driver::counts_changed(const PoolCounts& counts) {
  channel_.send(pool_event(counts));
}

}  // namespace poolchaos::reference
