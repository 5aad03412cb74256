#pragma once

#include "harness/guest/contract.hpp"
#include "harness/os/process.hpp"

namespace poolchaos {

/// Runs this same program, with a hidden subcommand, as the first process of fresh namespaces.
Command in_namespaces(const std::string& subcommand);

}  // namespace poolchaos
