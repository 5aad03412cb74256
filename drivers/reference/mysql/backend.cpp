// A `_start` call runs the library's blocking code as a coroutine until its socket would block, and `_cont`
// resumes it. Resuming with MYSQL_WAIT_TIMEOUT makes that read or write fail, whereupon the library unwinds
// and closes the socket. None of the library's own timeouts is set, and it does not reconnect.
#include "drivers/reference/mysql/backend.hpp"

#include <errmsg.h>
#include <fmt/core.h>
#include <mysql.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <stdexcept>

#include "drivers/reference/mysql/errors.hpp"

namespace poolchaos::reference {
namespace {

Error mysql_client_error(unsigned code, std::string message) {
  return {.message = std::move(message), .code = code, .sqlstate = "HY000", .kind = ErrorKind::fatal};
}

std::uint16_t local_port_of(int descriptor) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  if (getsockname(descriptor, reinterpret_cast<sockaddr*>(&address), &size) != 0) return 0;
  return ntohs(address.ss_family == AF_INET6 ? reinterpret_cast<sockaddr_in6*>(&address)->sin6_port
                                             : reinterpret_cast<sockaddr_in*>(&address)->sin_port);
}

class MysqlConnection final : public Connection {
 public:
  explicit MysqlConnection(const Database& database) : database_(database) {}
  MysqlConnection(const MysqlConnection&) = delete;
  MysqlConnection& operator=(const MysqlConnection&) = delete;

  // Sends COM_QUIT if the socket is still open and has room for it.
  ~MysqlConnection() override {
    if (!mysql_) return;
    for (int status = mysql_close_start(mysql_); status != 0;) {
      status = mysql_close_cont(mysql_, MYSQL_WAIT_TIMEOUT);
    }
  }

  Outcome connect(const std::string& address, Waiter& waiter) override {
    if (!create_handle()) return {.error = mysql_client_error(CR_OUT_OF_MEMORY, "Client ran out of memory")};
    address_ = address;
    MYSQL* connected = nullptr;
    int status = mysql_real_connect_start(&connected, mysql_, address_.c_str(), database_.user.c_str(),
                                          database_.password.c_str(), database_.name.c_str(), database_.port,
                                          nullptr, CLIENT_MULTI_RESULTS);
    local_port_ = local_port_of(mysql_get_socket(mysql_));
    waiter.connect_issued(local_port_);

    const auto resume = [&](int ready) { return mysql_real_connect_cont(&connected, mysql_, ready); };
    if ((status & MYSQL_WAIT_WRITE) != 0) {
      if (!waiter.wait(mysql_get_socket(mysql_), Awaited::tcp_connect)) {
        abort(resume);
        return {.error = mysql_client_error(CR_CONNECTION_ERROR,
                                            fmt::format("Can't connect to server on '{}'", address_))};
      }
      status = resume(MYSQL_WAIT_WRITE);
    }
    finish(status, waiter, resume);
    if (!connected) return failure();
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

  std::unique_ptr<Canceller> canceller() const override;

  // A kill sets a flag on the session, which the end of any statement clears.
  Outcome clear_cancel(Waiter& waiter) override {
    const Outcome outcome = query("DO 0", waiter);
    return outcome.failed_as(ErrorKind::interrupted) ? Outcome{} : outcome;
  }

  bool in_transaction() const override { return (mysql_->server_status & SERVER_STATUS_IN_TRANS) != 0; }
  std::uint16_t local_port() const override { return local_port_; }

 private:
  bool create_handle() {
    mysql_ = mysql_init(nullptr);
    const unsigned protocol = MYSQL_PROTOCOL_TCP;
    const unsigned local_files = 0;
    return mysql_ && mysql_options(mysql_, MYSQL_OPT_NONBLOCK, nullptr) == 0 &&
           mysql_options(mysql_, MYSQL_OPT_PROTOCOL, &protocol) == 0 &&
           mysql_options(mysql_, MYSQL_OPT_LOCAL_INFILE, &local_files) == 0 &&
           mysql_options(mysql_, MYSQL_SET_CHARSET_NAME, "utf8mb4") == 0;
  }

  // Runs a `_start` and `_cont` pair to its end, and returns what the blocking call would.
  template <typename Result, typename Handle, typename Start, typename... Arguments>
  Result call(Waiter& waiter, Start start, int (*resume)(Result*, Handle*, int), Handle* handle,
              Arguments... arguments) {
    Result result{};
    finish(start(&result, handle, arguments...), waiter,
           [&](int ready) { return resume(&result, handle, ready); });
    return result;
  }

  template <typename Resume>
  void finish(int status, Waiter& waiter, Resume resume) {
    while (status != 0) {
      const bool writing = (status & MYSQL_WAIT_WRITE) != 0;
      if (!waiter.wait(mysql_get_socket(mysql_), writing ? Awaited::write : Awaited::read)) {
        abort(resume);
        return;
      }
      status = resume(writing ? MYSQL_WAIT_WRITE : MYSQL_WAIT_READ);
    }
  }

  template <typename Resume>
  void abort(Resume resume) {
    aborted_ = true;
    while (resume(MYSQL_WAIT_TIMEOUT) != 0) {
    }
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
    // The library would blame an aborted wait on a stale errno, and number a write differently from a read.
    if (aborted_) return {.error = mysql_client_error(CR_SERVER_LOST, "Lost connection to server")};
    const unsigned code = mysql_errno(mysql_);
    return {.error = Error{.message = mysql_error(mysql_),
                           .code = code,
                           .sqlstate = mysql_sqlstate(mysql_),
                           .kind = classify_mysql_error(code, server_)}};
  }

  const Database& database_;
  MYSQL* mysql_ = nullptr;
  std::string address_;
  std::uint16_t local_port_ = 0;
  unsigned long session_id_ = 0;
  MysqlServer server_ = MysqlServer::mariadb;
  bool aborted_ = false;
};

class MysqlCanceller final : public Canceller {
 public:
  MysqlCanceller(const Database& database, std::string address, unsigned long session_id)
      : connection_(database), address_(std::move(address)), session_id_(session_id) {}

  Outcome connect(Waiter& waiter) override { return connection_.connect(address_, waiter); }
  Outcome send(Waiter& waiter) override {
    return connection_.query(fmt::format("KILL QUERY {}", session_id_), waiter);
  }

 private:
  MysqlConnection connection_;
  std::string address_;
  unsigned long session_id_;
};

std::unique_ptr<Canceller> MysqlConnection::canceller() const {
  return std::make_unique<MysqlCanceller>(database_, address_, session_id_);
}

class MysqlBackend final : public Backend {
 public:
  explicit MysqlBackend(Database database) : database_(std::move(database)) {}

  std::unique_ptr<Connection> make_connection() override {
    return std::make_unique<MysqlConnection>(database_);
  }

  Error lookup_error(std::string_view reason) const override {
    return mysql_client_error(CR_UNKNOWN_HOST,
                              fmt::format("Unknown server host '{}' ({})", database_.host, reason));
  }

 private:
  const Database database_;
};

}  // namespace

std::unique_ptr<Backend> make_mysql_backend(Database database) {
  if (mysql_library_init(0, nullptr, nullptr) != 0) throw std::runtime_error("mysql_library_init failed");
  return std::make_unique<MysqlBackend>(std::move(database));
}

std::string mysql_library_version() {
  return mysql_get_client_info();
}

}  // namespace poolchaos::reference
