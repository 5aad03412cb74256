#pragma once

#include "harness/cli/arguments.hpp"
#include "harness/os/files.hpp"

// The part of `audit` that is about a service itself.
namespace poolchaos {

/// The service file that `audit`'s operand stands for; none if it has none that says how to start the
/// service.
std::optional<Path> service_file_of(const Path& operand);
/// Gives the exit status.
int audit_service(const Arguments& arguments, const Path& file, Duration hang_budget,
                  Duration recovery_budget);

}  // namespace poolchaos
