#include "harness/servers/postgresql_session.hpp"

#include <libpq-fe.h>

#include "harness/base/error.hpp"

namespace poolchaos {
namespace {

class PostgresSession : public Session {
 public:
  explicit PostgresSession(const std::string& parameters)
      : handle_(PQconnectdb(parameters.c_str()), PQfinish) {
    if (PQstatus(handle_.get()) != CONNECTION_OK) fail();
    PQsetNoticeProcessor(handle_.get(), [](void* /*context*/, const char* /*notice*/) {}, nullptr);
  }

  Rows query(const std::string& sql) override {
    const std::unique_ptr<PGresult, void (*)(PGresult*)> result(PQexec(handle_.get(), sql.c_str()), PQclear);
    const ExecStatusType status = PQresultStatus(result.get());
    if (status != PGRES_TUPLES_OK && status != PGRES_COMMAND_OK) fail();
    Rows rows(PQntuples(result.get()), Row(PQnfields(result.get())));
    for (int row = 0; row < PQntuples(result.get()); ++row) {
      for (int column = 0; column < PQnfields(result.get()); ++column) {
        if (PQgetisnull(result.get(), row, column) == 0)
          rows[row][column] = PQgetvalue(result.get(), row, column);
      }
    }
    return rows;
  }

 private:
  [[noreturn]] void fail() const {
    const std::string_view message = PQerrorMessage(handle_.get());
    throw Error("{}", message.substr(0, message.find('\n')));
  }

  std::unique_ptr<PGconn, void (*)(PGconn*)> handle_;
};

}  // namespace

std::unique_ptr<Session> connect_to_postgresql(const Path& folder, int port) {
  return std::make_unique<PostgresSession>(
      fmt::format("host={} port={} user=postgres dbname={} connect_timeout=60 client_encoding=UTF8 "
                  "options='-c statement_timeout=60s "
                  "-c lock_timeout=0 -c idle_session_timeout=0 -c default_transaction_read_only=off'",
                  folder.string(), port, kAccount));
}

}  // namespace poolchaos
