#pragma once

#include <string_view>

#include "drivers/reference/core/types.hpp"

namespace poolchaos::reference {

// For an error that the server sent. `severity` is the untranslated one: the server ends the session after
// anything worse than ERROR. Class 08 is no guide, since an ERROR of that class is about some other link,
// such as a foreign server's.
constexpr ErrorKind classify_postgresql_error(std::string_view severity, std::string_view sqlstate) {
  if (severity != "ERROR") return ErrorKind::fatal;
  if (sqlstate == "57014") return ErrorKind::interrupted;
  return sqlstate == "25006" ? ErrorKind::read_only : ErrorKind::ordinary;
}

}  // namespace poolchaos::reference
