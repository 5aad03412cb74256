#include "harness/run/sandbox.hpp"

#include <sched.h>

#include "harness/os/installed.hpp"

namespace poolchaos {

Command in_namespaces(const std::string& subcommand) {
  return {.arguments = {own_executable(), subcommand},
          .new_namespaces =
              CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS};
}

}  // namespace poolchaos
