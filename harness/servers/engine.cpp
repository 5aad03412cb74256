#include "harness/servers/engine.hpp"

#include "harness/base/error.hpp"

namespace poolchaos {

const Engine& mariadb_engine();
const Engine& mysql_engine();
const Engine& postgresql_engine();

namespace {

const std::vector<const Engine*>& engines() {
  static const std::vector<const Engine*> all{&mariadb_engine(), &mysql_engine(), &postgresql_engine()};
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

}  // namespace poolchaos
