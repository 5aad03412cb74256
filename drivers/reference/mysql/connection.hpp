// The two client libraries export the same names with different types, so a program has only one of them, and
// only its folder includes <mysql.h>.
#pragma once

#include <memory>
#include <string>

#include "drivers/reference/core/config.hpp"
#include "drivers/reference/mysql/errors.hpp"
#include "drivers/reference/pool/backend.hpp"

namespace poolchaos::reference {

// The part of a connection that is the same on both libraries.
class MysqlConnection : public Connection {
 public:
  MysqlConnection(const Database& database, const TcpOptions& tcp) : database_(database), tcp_(tcp) {}
  MysqlConnection(const MysqlConnection&) = delete;
  MysqlConnection& operator=(const MysqlConnection&) = delete;

  std::unique_ptr<Canceller> canceller() const final;
  Outcome clear_cancel(Waiter& waiter) final;
  const Endpoint& endpoint() const final { return endpoint_; }

 protected:
  // The library's error, unless a wait was aborted.
  Outcome failure(unsigned code, const char* sqlstate, const char* message) const;
  static Outcome client_failure(unsigned code, std::string message);

  const Database& database_;
  const TcpOptions& tcp_;
  Endpoint endpoint_;
  unsigned long session_id_ = 0;
  MysqlServer server_ = MysqlServer::mariadb;
  std::optional<Awaited> aborted_;  // the first wait that the Waiter ended
};

// Each library's folder defines these, and the library's name and version.
bool start_mysql_library(bool tls);
std::unique_ptr<Connection> make_mysql_connection(const Database& database, const TcpOptions& tcp);
// The libraries differ in how they number a failed TCP connect.
unsigned mysql_connect_error_code();

}  // namespace poolchaos::reference
