// Connections through MariaDB Connector/C.
//
// A `_start` call runs the library's blocking code as a coroutine until its socket would block, and `_cont`
// resumes it. Resuming with MYSQL_WAIT_TIMEOUT makes that read or write fail, whereupon the library unwinds
// and closes the socket. None of the library's own timeouts is set, and it does not reconnect.
//
// TLS needs more. The library leaves its socket blocking and relies on MSG_DONTWAIT, which OpenSSL does not
// use, and its handshake does not yield. Two callbacks mend that; neither takes a context.
#include "drivers/reference/mysql/connection.hpp"

#include <errmsg.h>
#include <mysql.h>
#include <sys/socket.h>

#include <algorithm>

#include "drivers/reference/mysql/backend.hpp"
#include "drivers/reference/pool/socket.hpp"

// Exported for tracing plug-ins, and declared in no installed header. The callback follows each read and
// write.
extern "C" int ma_pvio_register_callback(my_bool enable,
                                         void (*callback)(int, MYSQL*, const unsigned char*, size_t));

namespace poolchaos::reference {
namespace {

class MariadbConnection final : public MysqlConnection {
 public:
  using MysqlConnection::MysqlConnection;

  // Sends COM_QUIT if the socket is still open and has room for it.
  ~MariadbConnection() override {
    if (!mysql_) return;
    for (int status = mysql_close_start(mysql_); status != 0;) {
      status = mysql_close_cont(mysql_, MYSQL_WAIT_TIMEOUT);
    }
  }

  Outcome connect(const std::string& address, Waiter& waiter) override {
    if (!create_handle()) return client_failure(CR_OUT_OF_MEMORY, "Client ran out of memory");
    endpoint_.peer = address;
    const Call scope(*this, waiter);
    MYSQL* connected = nullptr;
    int status = mysql_real_connect_start(&connected, mysql_, endpoint_.peer.c_str(), database_.user.c_str(),
                                          database_.password.c_str(), database_.name.c_str(), database_.port,
                                          nullptr, CLIENT_MULTI_RESULTS);
    endpoint_.port = local_port_of(mysql_get_socket(mysql_));
    waiter.connect_issued(endpoint_);

    const auto resume = [&](int ready) { return mysql_real_connect_cont(&connected, mysql_, ready); };
    if ((status & MYSQL_WAIT_WRITE) != 0) {
      status = resume(wait(waiter, Awaited::tcp_connect) ? MYSQL_WAIT_WRITE : MYSQL_WAIT_TIMEOUT);
    }
    finish(status, waiter, resume);
    if (!connected) return failure();
    // Unless it verifies certificates, the library falls back to plain text.
    if (database_.tls && !mysql_get_ssl_cipher(mysql_)) {
      return client_failure(CR_SSL_CONNECTION_ERROR, "TLS is required, but the server does not support it");
    }
    apply_tcp_options(mysql_get_socket(mysql_), tcp_);
    logged_in_ = true;
    session_id_ = mysql_thread_id(mysql_);
    server_ = mariadb_connection(mysql_) ? MysqlServer::mariadb : MysqlServer::mysql;
    return {};
  }

  Outcome ping(Waiter& waiter) override {
    return call(waiter, mysql_ping_start, mysql_ping_cont, mysql_) == 0 ? Outcome{} : failure();
  }

  Outcome query(std::string_view sql, Waiter& waiter) override {
    if (call(waiter, mysql_real_query_start, mysql_real_query_cont, mysql_, sql.data(), sql.size()) != 0) {
      return failure();
    }
    Outcome outcome = read_rows(waiter);
    // A procedure call returns several results.
    while (!outcome.error && mysql_more_results(mysql_)) {
      if (call(waiter, mysql_next_result_start, mysql_next_result_cont, mysql_) > 0) return failure();
      if (Outcome next = read_rows(waiter); next.error) return next;
    }
    return outcome;
  }

  bool in_transaction() const override { return (mysql_->server_status & SERVER_STATUS_IN_TRANS) != 0; }

  // The greeting may be read with no wait, so nothing else runs for certain before the TLS handshake.
  static void after_transfer(int /*direction*/, MYSQL* mysql, const unsigned char* /*bytes*/,
                             size_t /*size*/) {
    if (!current_ || current_->connection.logged_in_ || !current_->connection.database_.tls) return;
    make_nonblocking(mysql_get_socket(mysql));
  }

 private:
  // Tells the callbacks which call into the library this thread is in.
  struct Call {
    Call(MariadbConnection& connection, Waiter& waiter) : connection(connection), waiter(waiter) {
      current_ = this;
    }
    ~Call() { current_ = nullptr; }

    MariadbConnection& connection;
    Waiter& waiter;
  };

  static int wait_without_yielding(my_socket /*descriptor*/, my_bool reading, int /*timeout*/) {
    const Awaited awaited = reading != 0 ? Awaited::read : Awaited::write;
    return current_ && current_->connection.wait(current_->waiter, awaited) ? 1 : 0;
  }

  bool create_handle() {
    mysql_ = mysql_init(nullptr);
    const unsigned protocol = MYSQL_PROTOCOL_TCP;
    const unsigned local_files = 0;
    const my_bool tls = database_.tls ? 1 : 0;
    const my_bool verify = 0;
    return mysql_ && mysql_options(mysql_, MYSQL_OPT_NONBLOCK, nullptr) == 0 &&
           mysql_optionsv(mysql_, MARIADB_OPT_IO_WAIT, &wait_without_yielding) == 0 &&
           mysql_options(mysql_, MYSQL_OPT_PROTOCOL, &protocol) == 0 &&
           mysql_options(mysql_, MYSQL_OPT_LOCAL_INFILE, &local_files) == 0 &&
           mysql_options(mysql_, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verify) == 0 &&
           mysql_options(mysql_, MYSQL_OPT_SSL_ENFORCE, &tls) == 0 &&
           mysql_options(mysql_, MYSQL_SET_CHARSET_NAME, "utf8mb4") == 0;
  }

  // Runs a `_start` and `_cont` pair to its end, and returns what the blocking call would.
  template <typename Result, typename Handle, typename Start, typename... Arguments>
  Result call(Waiter& waiter, Start start, int (*resume)(Result*, Handle*, int), Handle* handle,
              Arguments... arguments) {
    const Call scope(*this, waiter);
    Result result{};
    finish(start(&result, handle, arguments...), waiter,
           [&](int ready) { return resume(&result, handle, ready); });
    return result;
  }

  template <typename Resume>
  void finish(int status, Waiter& waiter, Resume resume) {
    while (status != 0) {
      const bool writing = (status & MYSQL_WAIT_WRITE) != 0;
      const int ready = writing ? MYSQL_WAIT_WRITE : MYSQL_WAIT_READ;
      status = resume(wait(waiter, writing ? Awaited::write : Awaited::read) ? ready : MYSQL_WAIT_TIMEOUT);
    }
  }

  // Once one wait is aborted, so are all that follow.
  bool wait(Waiter& waiter, Awaited awaited) {
    if (aborted_) return false;
    const int descriptor = mysql_get_socket(mysql_);
    if (!logged_in_) apply_tcp_options(descriptor, tcp_);
    if (waiter.wait(descriptor, awaited)) return true;
    aborted_ = awaited;
    // Under TLS the library ignores MYSQL_WAIT_TIMEOUT and tries again, so the next try must fail.
    if (database_.tls) shutdown(descriptor, SHUT_RDWR);
    return false;
  }

  // Rows are streamed, so a large result costs no memory.
  Outcome read_rows(Waiter& waiter) {
    if (mysql_field_count(mysql_) == 0) return {};
    // Freeing does no I/O once the last row, or an error, has been read.
    const std::unique_ptr<MYSQL_RES, void (*)(MYSQL_RES*)> rows(mysql_use_result(mysql_), mysql_free_result);
    if (!rows) return failure();
    Outcome outcome;
    bool first = true;
    while (MYSQL_ROW row = call(waiter, mysql_fetch_row_start, mysql_fetch_row_cont, rows.get())) {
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

  static inline thread_local const Call* current_ = nullptr;
  MYSQL* mysql_ = nullptr;
  bool logged_in_ = false;
};

}  // namespace

bool start_mysql_library(bool tls) {
  return mysql_library_init(0, nullptr, nullptr) == 0 &&
         (!tls || ma_pvio_register_callback(1, MariadbConnection::after_transfer) == 0);
}

std::unique_ptr<Connection> make_mysql_connection(const Database& database, const TcpOptions& tcp) {
  return std::make_unique<MariadbConnection>(database, tcp);
}

unsigned mysql_connect_error_code() {
  return CR_CONNECTION_ERROR;
}

std::string mysql_library_name() {
  return "mariadb-connector-c";
}

std::string mysql_library_version() {
  return mysql_get_client_info();
}

}  // namespace poolchaos::reference
