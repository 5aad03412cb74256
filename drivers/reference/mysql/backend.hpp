#pragma once

#include <memory>
#include <string>

#include "drivers/reference/core/config.hpp"
#include "drivers/reference/pool/backend.hpp"

namespace poolchaos::reference {

// MariaDB and MySQL, through whichever client library the program is linked with. It sets up the library, so
// call it before starting threads. It must outlive its connections.
std::unique_ptr<Backend> make_mysql_backend(Database database, const TcpOptions& tcp);

std::string mysql_library_name();
std::string mysql_library_version();

}  // namespace poolchaos::reference
