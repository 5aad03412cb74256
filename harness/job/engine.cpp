#include "harness/job/engine.hpp"

#include "harness/os/cache.hpp"

namespace poolchaos {

const Engine& engine_named(const std::string& name) {
  return *KnownEngine::under(name);
}

void initialise_data(const ServerSpec& server, const Path& program, const Path& data) {
  const Engine& engine = engine_named(server.engine);
  server.account ? engine.initialise_as_shipped(program, data) : engine.initialise(program, data);
}

InstalledEngine prepare_engine(const ServerSpec& server) {
  const Engine& engine = engine_named(server.engine);
  const auto asked_for = server.version.empty() ? std::nullopt : engine.find_version(server.version);
  InstalledEngine installation{asked_for ? *asked_for : engine.find_program()};
  if (const auto cache = cache_folder(); cache && engine.can_initialise_here()) {
    const std::string inputs =
        file_stamp(installation.program) + engine.recipe() + (server.account ? "as shipped" : "");
    installation.data = cached(*cache, server.engine, inputs, [&](const Path& data) {
      initialise_data(server, installation.program, data);
    });
  }
  return installation;
}

}  // namespace poolchaos
