#pragma once

#include "harness/servers/engine.hpp"

namespace poolchaos {

const Engine& mariadb_engine();

}  // namespace poolchaos
