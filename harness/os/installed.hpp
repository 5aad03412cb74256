#pragma once

#include "harness/os/files.hpp"

// Where the other parts of poolchaos are, whether it is installed or runs from its build folder.
namespace poolchaos {

Path own_executable();

/// One of the programs that are built with this one, which need not exist.
Path helper_path(const std::string& name);
/// The same, but it throws if that is missing.
Path helper_program(const std::string& name);

/// The folder that holds `scenarios` and `drivers`.
Path data_folder();

}  // namespace poolchaos
