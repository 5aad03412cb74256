#include "harness/servers/mysql_session.hpp"

#include <mysql.h>

#include <mutex>

#include "harness/base/error.hpp"

namespace poolchaos {
namespace {

class MysqlSession : public Session {
 public:
  explicit MysqlSession(const Path& socket) : handle_(mysql_init(nullptr), mysql_close) {
    const unsigned limit_s = 60;
    for (const auto option : {MYSQL_OPT_CONNECT_TIMEOUT, MYSQL_OPT_READ_TIMEOUT, MYSQL_OPT_WRITE_TIMEOUT}) {
      mysql_options(handle_.get(), option, &limit_s);
    }
#ifdef MARIADB_PACKAGE_VERSION
    // From Connector/C 3.4 both are on by default, and a server without TLS is refused.
    const my_bool off = 0;
    for (const auto option : {MYSQL_OPT_SSL_VERIFY_SERVER_CERT, MYSQL_OPT_SSL_ENFORCE})
      mysql_options(handle_.get(), option, &off);
#endif
    mysql_options(handle_.get(), MYSQL_SET_CHARSET_NAME, "utf8mb4");
    if (mysql_real_connect(handle_.get(), "localhost", "root", "", kAccount, 0, socket.c_str(), 0) == nullptr)
      fail();
  }

  Rows query(const std::string& sql) override {
    if (mysql_real_query(handle_.get(), sql.data(), sql.size()) != 0) fail();
    const std::unique_ptr<MYSQL_RES, void (*)(MYSQL_RES*)> result(mysql_store_result(handle_.get()),
                                                                  mysql_free_result);
    if (mysql_errno(handle_.get()) != 0) fail();
    Rows rows;
    while (MYSQL_ROW fields = result ? mysql_fetch_row(result.get()) : nullptr) {
      Row& row = rows.emplace_back(mysql_num_fields(result.get()));
      for (size_t i = 0; i < row.size(); ++i) {
        if (fields[i] != nullptr) row[i] = fields[i];
      }
    }
    return rows;
  }

 private:
  [[noreturn]] void fail() const { throw Error("{}", mysql_error(handle_.get())); }

  std::unique_ptr<MYSQL, void (*)(MYSQL*)> handle_;
};

}  // namespace

std::unique_ptr<Session> connect_to_mysql(const Path& socket) {
  static std::once_flag once;
  std::call_once(once, [] { mysql_library_init(0, nullptr, nullptr); });
  return std::make_unique<MysqlSession>(socket);
}

}  // namespace poolchaos
