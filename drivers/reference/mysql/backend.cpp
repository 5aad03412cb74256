#include "drivers/reference/mysql/backend.hpp"

#include <stdexcept>

#include "drivers/reference/mysql/connection.hpp"
#include "drivers/reference/pool/sql_canceller.hpp"

namespace poolchaos::reference {
namespace {

constexpr unsigned unknown_host = 2005;
constexpr unsigned server_lost = 2013;

Error mysql_client_error(unsigned code, std::string message) {
  return {.message = std::move(message), .code = code, .sqlstate = "HY000", .kind = ErrorKind::fatal};
}

class MysqlBackend final : public Backend {
 public:
  MysqlBackend(Database database, const TcpOptions& tcp) : database_(std::move(database)), tcp_(tcp) {}

  std::unique_ptr<Connection> make_connection() override { return make_mysql_connection(database_, tcp_); }

  Error error(Failure failure, std::string message) const override {
    if (failure == Failure::connect)
      return mysql_client_error(mysql_connect_error_code(), std::move(message));
    return mysql_client_error(failure == Failure::lookup ? unknown_host : server_lost, std::move(message));
  }

 private:
  const Database database_;
  const TcpOptions tcp_;
};

}  // namespace

std::unique_ptr<Canceller> MysqlConnection::canceller() const {
  return std::make_unique<SqlCanceller>(make_mysql_connection(database_, tcp_), endpoint_.peer,
                                        "KILL QUERY " + std::to_string(session_id_));
}

// A kill sets a flag on the session, which the end of any statement clears.
Outcome MysqlConnection::clear_cancel(Waiter& waiter) {
  const Outcome outcome = query("DO 0", waiter);
  return outcome.failed_as(ErrorKind::interrupted) ? Outcome{} : outcome;
}

Outcome MysqlConnection::failure(unsigned code, const char* sqlstate, const char* message) const {
  // The library would blame an aborted wait on a stale errno, and number a write differently from a read.
  if (aborted_ == Awaited::tcp_connect) {
    return client_failure(mysql_connect_error_code(), "Can't connect to server on '" + endpoint_.peer + "'");
  }
  if (aborted_) return client_failure(server_lost, "Lost connection to server");
  return {.error = Error{.message = message,
                         .code = code,
                         .sqlstate = sqlstate,
                         .kind = classify_mysql_error(code, server_)}};
}

Outcome MysqlConnection::client_failure(unsigned code, std::string message) {
  return {.error = mysql_client_error(code, std::move(message))};
}

std::unique_ptr<Backend> make_mysql_backend(Database database, const TcpOptions& tcp) {
  if (!start_mysql_library(database.tls)) throw std::runtime_error("mysql_library_init failed");
  return std::make_unique<MysqlBackend>(std::move(database), tcp);
}

}  // namespace poolchaos::reference
