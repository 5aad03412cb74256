#include <iostream>

#include "harness/base/error.hpp"
#include "harness/cli/arguments.hpp"
#include "harness/cli/commands.hpp"
#include "harness/host/plan.hpp"
#include "harness/scenario/scenario.hpp"
#include "harness/scenario/schema.hpp"

namespace poolchaos {
namespace {

void warn_about(const Pool& pool, const Scenario* scenario) {
  for (const std::string& warning : advise(pool, scenario)) {
    std::cout << printable(fmt::format("{}: warning: {}\n", pool.where, warning));
  }
}

void check_file(const Path& file, const Overrides& overrides) {
  const auto document = Document::load(file);
  if (is_pool_file(*document)) {
    warn_about(load_pool(file, Json(overrides)), nullptr);
  } else {
    const Scenario scenario = load_scenario(document, overrides);
    for (const Pool& pool : scenario.pools) warn_about(pool, &scenario);
  }
  std::cout << printable(file.string()) << ": ok\n";
}

}  // namespace

int check_command(const Names& words) {
  Arguments arguments(
      "Usage: poolchaos check FILE|DIR... [OPTIONS]\n\n"
      "Validates scenario and pool files without running them, and warns about timeouts that cannot work.",
      "The exit status is 2 if a file is not valid, and otherwise 0, with or without warnings.");
  arguments.repeatable("set", "NAME=VALUE", "override one of a scenario's params; repeatable");
  if (!arguments.parse(words)) return 0;
  const std::vector<Path> files = list_files(find_scenarios(arguments.operands()));
  if (files.empty()) throw Error("name a scenario file, a pool file or a folder that holds some");
  const Overrides overrides = arguments.assignments("set");
  int status = 0;
  for (const Path& file : files) {
    try {
      check_file(file, overrides);
    } catch (const Error& problem) {
      std::cerr << "poolchaos: " << printable(problem.what()) << "\n";
      status = 2;
    }
  }
  return status;
}

int schema_command(const Names& words) {
  Arguments arguments("Usage: poolchaos schema [--api]\n\nPrints the JSON Schema of scenarios.",
                      "That of pool files is its definitions/pool.");
  arguments.flag("api", "print the OpenAPI description of the lab's API instead");
  if (arguments.parse(words)) std::cout << (arguments.has("api") ? api_schema() : scenario_schema());
  return 0;
}

}  // namespace poolchaos
