#pragma once

#include <nlohmann/json_fwd.hpp>

#include "drivers/reference/core/config.hpp"
#include "drivers/reference/defects/defects.hpp"
#include "drivers/reference/driver/shutdown.hpp"

namespace poolchaos::reference {

// The `pool` of an `open` request: the pool, and the application around it.
struct PoolFile {
  PoolConfig config;
  ShutdownOrder shutdown = ShutdownOrder::drain;
  Defects defects;
};

// Throws std::invalid_argument, naming the key at fault.
PoolFile read_pool_file(const nlohmann::json& pool);
// The `effective` of the reply.
nlohmann::json effective_values(const PoolFile& pool);

}  // namespace poolchaos::reference
