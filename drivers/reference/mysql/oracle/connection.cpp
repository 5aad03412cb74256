// Connections through Oracle's libmysqlclient, whose blocking calls wait in a PollHook.
//
// Its `_nonblocking` calls will not do: in 8.4.2 they keep the state of a read in static variables that all
// connections share. They also have no ping, and do not say whether they wait to read or to write.
#include "drivers/reference/mysql/connection.hpp"

#include <errmsg.h>
#include <mysql.h>

#include <algorithm>

#include "drivers/reference/mysql/backend.hpp"
#include "drivers/reference/mysql/oracle/poll_hook.hpp"
#include "drivers/reference/pool/socket.hpp"

namespace poolchaos::reference {
namespace {

class OracleConnection final : public MysqlConnection {
 public:
  using MysqlConnection::MysqlConnection;

  // Sends COM_QUIT if the socket is still open and has room for it.
  ~OracleConnection() override {
    if (!mysql_) return;
    const PollHook hook([](int /*descriptor*/, bool /*writing*/) { return false; });
    mysql_close(mysql_);
  }

  Outcome connect(const std::string& address, Waiter& waiter) override {
    if (!create_handle()) return client_failure(CR_OUT_OF_MEMORY, "Client ran out of memory");
    endpoint_.peer = address;
    bool issued = false;
    const PollHook hook([&](int descriptor, bool writing) {
      apply_tcp_options(descriptor, tcp_);
      // The TLS handshake would block in read(). The library always polls for the greeting before it.
      if (database_.tls) make_nonblocking(descriptor);
      if (issued) return wait(waiter, descriptor, writing ? Awaited::write : Awaited::read);
      issued = true;
      endpoint_.port = local_port_of(descriptor);
      waiter.connect_issued(endpoint_);
      return wait(waiter, descriptor, Awaited::tcp_connect);
    });
    const bool connected =
        mysql_real_connect(mysql_, endpoint_.peer.c_str(), database_.user.c_str(), database_.password.c_str(),
                           database_.name.c_str(), database_.port, nullptr, CLIENT_MULTI_RESULTS) != nullptr;
    if (!issued) waiter.connect_issued(endpoint_);
    if (!connected) return failure();
    // A TCP connect always waits. Without the hook, no timeout would work.
    if (!issued)
      return client_failure(CR_UNKNOWN_ERROR, "this build of libmysqlclient does not wait in ppoll");
    apply_tcp_options(mysql_->net.fd, tcp_);
    session_id_ = mysql_thread_id(mysql_);
    const bool mariadb =
        std::string_view(mysql_get_server_info(mysql_)).find("MariaDB") != std::string_view::npos;
    server_ = mariadb ? MysqlServer::mariadb : MysqlServer::mysql;
    return {};
  }

  Outcome ping(Waiter& waiter) override {
    const PollHook hook = wait_in(waiter);
    return mysql_ping(mysql_) == 0 ? Outcome{} : failure();
  }

  Outcome query(std::string_view sql, Waiter& waiter) override {
    const PollHook hook = wait_in(waiter);
    if (mysql_real_query(mysql_, sql.data(), sql.size()) != 0) return failure();
    Outcome outcome = read_rows(waiter);
    // A procedure call returns several results.
    while (!outcome.error && mysql_more_results(mysql_)) {
      if (mysql_next_result(mysql_) > 0) return failure();
      if (Outcome next = read_rows(waiter); next.error) return next;
    }
    return outcome;
  }

  bool in_transaction() const override { return (mysql_->server_status & SERVER_STATUS_IN_TRANS) != 0; }

 private:
  bool create_handle() {
    mysql_ = mysql_init(nullptr);
    const unsigned protocol = MYSQL_PROTOCOL_TCP;
    const unsigned local_files = 0;
    const unsigned tls = database_.tls ? SSL_MODE_REQUIRED : SSL_MODE_DISABLED;
    const bool fetch_key = true;  // caching_sha2_password needs it for a password without TLS
    // Any timeout makes the library wait in ppoll() and not in recv(). The hook ignores its length.
    const unsigned seconds = 3600;
    return mysql_ && mysql_options(mysql_, MYSQL_OPT_CONNECT_TIMEOUT, &seconds) == 0 &&
           mysql_options(mysql_, MYSQL_OPT_READ_TIMEOUT, &seconds) == 0 &&
           mysql_options(mysql_, MYSQL_OPT_WRITE_TIMEOUT, &seconds) == 0 &&
           mysql_options(mysql_, MYSQL_OPT_PROTOCOL, &protocol) == 0 &&
           mysql_options(mysql_, MYSQL_OPT_LOCAL_INFILE, &local_files) == 0 &&
           mysql_options(mysql_, MYSQL_OPT_SSL_MODE, &tls) == 0 &&
           mysql_options(mysql_, MYSQL_OPT_GET_SERVER_PUBLIC_KEY, &fetch_key) == 0 &&
           mysql_options(mysql_, MYSQL_SET_CHARSET_NAME, "utf8mb4") == 0;
  }

  PollHook wait_in(Waiter& waiter) {
    return PollHook([this, &waiter](int descriptor, bool writing) {
      return wait(waiter, descriptor, writing ? Awaited::write : Awaited::read);
    });
  }

  // Once one wait is aborted, so are all that follow.
  bool wait(Waiter& waiter, int descriptor, Awaited awaited) {
    if (!aborted_ && !waiter.wait(descriptor, awaited)) aborted_ = awaited;
    return !aborted_;
  }

  // Rows are streamed, so a large result costs no memory.
  Outcome read_rows(Waiter& waiter) {
    if (mysql_field_count(mysql_) == 0) return {};
    const std::unique_ptr<MYSQL_RES, void (*)(MYSQL_RES*)> rows(mysql_use_result(mysql_), mysql_free_result);
    if (!rows) return failure();
    Outcome outcome;
    bool first = true;
    while (MYSQL_ROW row = mysql_fetch_row(rows.get())) {
      if (first && row[0]) {
        outcome.value.emplace(row[0],
                              std::min<std::size_t>(*mysql_fetch_lengths(rows.get()), max_value_bytes));
      }
      first = false;
      waiter.progress();
    }
    return aborted_ || mysql_errno(mysql_) != 0 ? failure() : outcome;
  }

  Outcome failure() const {
    return MysqlConnection::failure(mysql_errno(mysql_), mysql_sqlstate(mysql_), mysql_error(mysql_));
  }

  MYSQL* mysql_ = nullptr;
};

}  // namespace

bool start_mysql_library(bool /*tls*/) {
  return mysql_library_init(0, nullptr, nullptr) == 0;
}

std::unique_ptr<Connection> make_mysql_connection(const Database& database, const TcpOptions& tcp) {
  return std::make_unique<OracleConnection>(database, tcp);
}

unsigned mysql_connect_error_code() {
  return CR_CONN_HOST_ERROR;
}

std::string mysql_library_name() {
  return "libmysqlclient";
}

std::string mysql_library_version() {
  return mysql_get_client_info();
}

}  // namespace poolchaos::reference
