#include "drivers/reference/postgresql/backend.hpp"

#include <libpq-fe.h>
#include <sys/socket.h>

#include <algorithm>
#include <vector>

#include "drivers/reference/pool/socket.hpp"
#include "drivers/reference/pool/sql_canceller.hpp"
#include "drivers/reference/postgresql/errors.hpp"

namespace poolchaos::reference {
namespace {

// libpq gives its own errors no SQLSTATE. These are the ones that pgjdbc uses.
Error libpq_error(Failure failure, std::string message) {
  message.erase(message.find_last_not_of('\n') + 1);
  return {.message = std::move(message),
          .sqlstate = failure == Failure::lost ? "08006" : "08001",
          .kind = ErrorKind::fatal};
}

Error error_of(const PGresult* result) {
  const char* sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
  const char* severity = PQresultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED);
  const char* message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  if (!sqlstate || !severity || !message) return libpq_error(Failure::lost, PQresultErrorMessage(result));
  return {.message = message, .sqlstate = sqlstate, .kind = classify_postgresql_error(severity, sqlstate)};
}

class PostgresqlConnection final : public Connection {
 public:
  PostgresqlConnection(const Database& database, const TcpOptions& tcp) : database_(database), tcp_(tcp) {}

  Outcome connect(const std::string& address, Waiter& waiter) override {
    start_connect(address);
    endpoint_ = {.port = local_port_of(PQsocket(handle())), .peer = address};
    waiter.connect_issued(endpoint_);
    if (PQstatus(handle()) == CONNECTION_BAD) return failure(Failure::connect);
    PQsetNoticeProcessor(handle(), [](void* /*context*/, const char* /*notice*/) {}, nullptr);

    for (Awaited awaited = Awaited::tcp_connect;;) {
      apply_tcp_options(PQsocket(handle()), tcp_);
      if (!wait(waiter, awaited)) {
        return {.error = libpq_error(Failure::connect, "could not connect to server at \"" + address + "\"")};
      }
      const PostgresPollingStatusType status = PQconnectPoll(handle());
      if (status == PGRES_POLLING_FAILED) return failure(Failure::connect);
      if (status == PGRES_POLLING_OK) break;
      awaited = status == PGRES_POLLING_READING ? Awaited::read : Awaited::write;
    }
    return PQsetnonblocking(handle(), 1) == 0 ? Outcome{} : failure(Failure::connect);
  }

  Outcome ping(Waiter& waiter) override { return query("", waiter); }

  Outcome query(std::string_view sql, Waiter& waiter) override {
    if (sql.find('\0') != std::string_view::npos) return Outcome::failure("the SQL contains a NUL character");
    const bool doomed_commit = sql == "COMMIT" && PQtransactionStatus(handle()) == PQTRANS_INERROR;
    if (PQsendQuery(handle(), std::string(sql).c_str()) == 0) return failure(Failure::lost);
    PQsetSingleRowMode(handle());  // so that a large result costs no memory
    for (int unsent = 0; (unsent = PQflush(handle())) != 0;) {
      if (unsent < 0) return failure(Failure::lost);
      if (!wait(waiter, Awaited::write)) return aborted();
    }
    Outcome outcome = read_results(waiter);
    // The server answers such a commit by rolling back, with no error.
    if (doomed_commit && !outcome.error) {
      outcome.error =
          Error{.message = "the transaction had failed, and was rolled back", .sqlstate = "25P02"};
    }
    return outcome;
  }

  // Before libpq 17, a cancel request can be sent only by PQcancel, which blocks and cannot be held back once
  // it has started. A second session sends the backend the same signal, and waits like any other connection.
  std::unique_ptr<Canceller> canceller() const override {
    return std::make_unique<SqlCanceller>(
        std::make_unique<PostgresqlConnection>(database_, tcp_), endpoint_.peer,
        "SELECT pg_catalog.pg_cancel_backend(" + std::to_string(PQbackendPID(handle())) + ")");
  }

  // The server ignores a cancel that finds the session idle.
  Outcome clear_cancel(Waiter& /*waiter*/) override { return {}; }

  bool in_transaction() const override {
    const PGTransactionStatusType status = PQtransactionStatus(handle());
    return status == PQTRANS_INTRANS || status == PQTRANS_INERROR;
  }

  const Endpoint& endpoint() const override { return endpoint_; }

 private:
  PGconn* handle() const { return handle_.get(); }

  void start_connect(const std::string& address) {
    const std::string port = std::to_string(database_.port);
    const std::pair<const char*, const char*> parameters[] = {
        {"host", database_.host.c_str()},
        {"hostaddr", address.c_str()},  // so that libpq looks nothing up
        {"port", port.c_str()},
        {"dbname", database_.name.c_str()},
        {"user", database_.user.c_str()},
        {"password", database_.password.c_str()},
        {"client_encoding", "UTF8"},
        {"gssencmode", "disable"},
        {"sslmode", database_.tls ? "require" : "disable"},
        {"sslrootcert", "/dev/null/none"},  // `require` verifies the server if it finds a root certificate
        {nullptr, nullptr},
    };
    std::vector<const char*> keys;
    std::vector<const char*> values;
    for (const auto& [key, value] : parameters) {
      keys.push_back(key);
      values.push_back(value);
    }
    handle_.reset(PQconnectStartParams(keys.data(), values.data(), /*expand_dbname=*/0));
  }

  Outcome read_results(Waiter& waiter) {
    Outcome outcome;
    for (bool first_row = true;; waiter.progress()) {
      while (PQisBusy(handle()) != 0) {
        if (!wait(waiter, Awaited::read)) return aborted();
        if (PQconsumeInput(handle()) == 0) return failure(Failure::lost);
      }
      const std::unique_ptr<PGresult, void (*)(PGresult*)> result(PQgetResult(handle()), PQclear);
      if (!result) return outcome;
      switch (PQresultStatus(result.get())) {
        case PGRES_SINGLE_TUPLE:
        case PGRES_TUPLES_OK:
          if (first_row && PQntuples(result.get()) > 0) {
            first_row = false;
            if (PQgetisnull(result.get(), 0, 0) != 0) break;
            outcome.value = std::string_view(PQgetvalue(result.get(), 0, 0)).substr(0, max_value_bytes);
          }
          break;
        case PGRES_COMMAND_OK:
        case PGRES_EMPTY_QUERY:
          break;
        case PGRES_FATAL_ERROR:
          outcome = {.error = error_of(result.get())};
          if (outcome.failed_as(ErrorKind::fatal)) return outcome;
          break;
        default:
          return {.error = Error{.message = "COPY to or from the client is not supported",
                                 .sqlstate = "0A000",
                                 .kind = ErrorKind::fatal}};
      }
    }
  }

  bool wait(Waiter& waiter, Awaited awaited) {
    if (waiter.wait(PQsocket(handle()), awaited)) return true;
    // Otherwise PQfinish would say goodbye in the middle of the exchange.
    shutdown(PQsocket(handle()), SHUT_RDWR);
    return false;
  }

  Outcome failure(Failure kind) const { return {.error = libpq_error(kind, PQerrorMessage(handle()))}; }
  static Outcome aborted() { return {.error = libpq_error(Failure::lost, "connection to server was lost")}; }

  const Database& database_;
  const TcpOptions& tcp_;
  std::unique_ptr<PGconn, void (*)(PGconn*)> handle_{nullptr, PQfinish};
  Endpoint endpoint_;
};

class PostgresqlBackend final : public Backend {
 public:
  PostgresqlBackend(Database database, const TcpOptions& tcp) : database_(std::move(database)), tcp_(tcp) {}

  std::unique_ptr<Connection> make_connection() override {
    return std::make_unique<PostgresqlConnection>(database_, tcp_);
  }

  Error error(Failure failure, std::string message) const override {
    return libpq_error(failure, std::move(message));
  }

 private:
  const Database database_;
  const TcpOptions tcp_;
};

}  // namespace

std::unique_ptr<Backend> make_postgresql_backend(Database database, const TcpOptions& tcp) {
  return std::make_unique<PostgresqlBackend>(std::move(database), tcp);
}

std::string postgresql_library_version() {
  const int version = PQlibVersion();
  return std::to_string(version / 10000) + "." + std::to_string(version % 10000);
}

}  // namespace poolchaos::reference
