#include "harness/os/installed.hpp"

#include "harness/base/error.hpp"

namespace poolchaos {
namespace {

/// The build folder has the helpers beside the program, and a link to the sources.
bool runs_from_build_folder() {
  return exists(own_executable().parent_path() / "poolchaos-sources");
}

}  // namespace

Path own_executable() {
  return std::filesystem::read_symlink("/proc/self/exe");
}

Path helper_path(const std::string& name) {
  return (own_executable().parent_path() / (runs_from_build_folder() ? "" : POOLCHAOS_HELPERS) / name)
      .lexically_normal();
}

Path helper_program(const std::string& name) {
  Path program = helper_path(name);
  if (!exists(program)) throw Error("cannot find {}; build or install poolchaos again", program.string());
  return program;
}

Path data_folder() {
  return weakly_canonical(own_executable().parent_path() /
                          (runs_from_build_folder() ? "poolchaos-sources" : POOLCHAOS_DATA));
}

}  // namespace poolchaos
