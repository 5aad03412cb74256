#pragma once

#include <memory>
#include <string>

#include "drivers/reference/core/config.hpp"
#include "drivers/reference/pool/backend.hpp"

namespace poolchaos::reference {

// PostgreSQL, through the asynchronous calls of libpq. It must outlive its connections.
std::unique_ptr<Backend> make_postgresql_backend(Database database, const TcpOptions& tcp);

std::string postgresql_library_version();

}  // namespace poolchaos::reference
