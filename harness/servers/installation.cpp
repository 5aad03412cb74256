#include "harness/servers/installation.hpp"

#include "harness/os/cache.hpp"

namespace poolchaos {

Installation prepare_installation(const Engine& engine) {
  Installation installation{engine.find_program()};
  if (const auto cache = cache_folder(); cache && engine.can_initialise_here()) {
    installation.data = cached(*cache, engine.name(), file_stamp(installation.program) + engine.recipe(),
                               [&](const Path& data) { engine.initialise(installation.program, data); });
  }
  return installation;
}

}  // namespace poolchaos
