#pragma once

#include "harness/os/process.hpp"

namespace poolchaos {

/// The descriptor on which a lab talks to the process that started it.
inline constexpr int kLabChannel = 3;

/// Runs this same program, with a hidden subcommand, as the first process of fresh namespaces.
Command in_namespaces(const std::string& subcommand);

}  // namespace poolchaos
