// What the back ends do to a socket that their library owns.
#pragma once

#include <cstdint>

#include "drivers/reference/core/config.hpp"

namespace poolchaos::reference {

// 0 if it has none.
std::uint16_t local_port_of(int descriptor);

void make_nonblocking(int descriptor);

// Call it before each wait of a connect, and once after: the MySQL libraries turn SO_KEEPALIVE on part of the
// way through.
void apply_tcp_options(int descriptor, const TcpOptions& options);

}  // namespace poolchaos::reference
