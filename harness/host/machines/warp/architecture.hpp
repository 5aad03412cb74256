#pragma once

#include "harness/base/text.hpp"

namespace poolchaos {

/// The guest runs the host's own programs, so it is of the architecture that they were built for.
struct Architecture {
  std::string debian_name;
  std::string qemu;
  /// QEMU's options for the board and the CPU.
  Names machine;
  std::string kernel_arguments;
  /// AML for a further ACPI table, or empty.
  std::string acpi_code;
};

/// Throws on one for which there is no guest.
const Architecture& guest_architecture();

}  // namespace poolchaos
