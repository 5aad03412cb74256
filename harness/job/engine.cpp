#include "harness/job/engine.hpp"

#include "harness/os/cache.hpp"

namespace poolchaos {

const Engine& engine_named(const std::string& name) {
  return *KnownEngine::under(name);
}

InstalledEngine prepare_engine(const std::string& name) {
  const Engine& engine = engine_named(name);
  InstalledEngine installation{engine.find_program()};
  if (const auto cache = cache_folder(); cache && engine.can_initialise_here()) {
    installation.data = cached(*cache, name, file_stamp(installation.program) + engine.recipe(),
                               [&](const Path& data) { engine.initialise(installation.program, data); });
  }
  return installation;
}

}  // namespace poolchaos
