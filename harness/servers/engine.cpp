#include "harness/servers/engine.hpp"

#include "harness/base/error.hpp"
#include "harness/servers/mariadb.hpp"

namespace poolchaos {
namespace {

const std::vector<const Engine*>& engines() {
  static const std::vector<const Engine*> all{&mariadb_engine()};
  return all;
}

}  // namespace

Names engine_names() {
  Names names;
  for (const Engine* engine : engines()) names.push_back(engine->name());
  return names;
}

const Engine& engine_named(const std::string& name) {
  for (const Engine* engine : engines()) {
    if (engine->name() == name) return *engine;
  }
  throw Error("no such engine \"{}\"; {}", name, suggest(name, engine_names()));
}

Path find_server_program(const char* variable, const std::string& name, const std::vector<Path>& also,
                         std::string_view how_to_install) {
  if (const auto named = environment(variable)) {
    if (::access(named->c_str(), X_OK) != 0)
      throw Error("{} names {}, which is not a program", variable, *named);
    return std::filesystem::absolute(*named);
  }
  if (const auto found = find_program(name, also)) return *found;
  throw Error("cannot find {}; {}, or name it in {}", name, how_to_install, variable);
}

}  // namespace poolchaos
