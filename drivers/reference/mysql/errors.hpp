#pragma once

#include "drivers/reference/core/types.hpp"

namespace poolchaos::reference {

enum class MysqlServer { mariadb, mysql };

// Goes by number, because SQLSTATE misleads: every client error is HY000, and a killed connection shares
// 70100 with a killed statement.
constexpr ErrorKind classify_mysql_error(unsigned code, MysqlServer server) {
  const auto within = [code](unsigned first, unsigned last) { return code >= first && code <= last; };
  // After an error of the client library, the state of the stream is unknown.
  if (within(2000, 2999) || within(5000, 5999)) return ErrorKind::fatal;
  // The server's side of a network failure, from ER_ABORTING_CONNECTION to ER_NET_WRITE_INTERRUPTED.
  if (within(1152, 1161)) return ErrorKind::fatal;
  switch (code) {
    case 1028:  // ER_FILSORT_ABORT: a kill that finds the statement sorting
    case 1317:  // ER_QUERY_INTERRUPTED
      return ErrorKind::interrupted;
    case 1290:  // ER_OPTION_PREVENTS_STATEMENT, as with read_only
    case 1792:  // ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION
    case 1836:  // ER_READ_ONLY_MODE
      return ErrorKind::read_only;
    case 1047:  // ER_UNKNOWN_COM_ERROR, also from a cluster node that is not ready
    case 1053:  // ER_SERVER_SHUTDOWN
    case 1080:  // ER_FORCING_CLOSE
    case 1184:  // ER_NEW_ABORTING_CONNECTION
    case 1927:  // ER_CONNECTION_KILLED
      return ErrorKind::fatal;
    case 4031:  // MySQL: closed for inactivity. MariaDB: a trigger does not exist
      return server == MysqlServer::mysql ? ErrorKind::fatal : ErrorKind::ordinary;
    default:
      return ErrorKind::ordinary;
  }
}

}  // namespace poolchaos::reference
