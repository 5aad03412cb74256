#pragma once

#include <functional>

#include "harness/os/files.hpp"

// Finding the programs that runs need, and having scripts/install add those that are missing.
namespace poolchaos {

struct Tool {
  std::string program;
  /// The environment variable by which the user can choose one.
  const char* variable = nullptr;
  /// What scripts/install calls it.
  std::string recipe;
  /// Where else it may be, beside PATH and the cache.
  std::vector<Path> also;
  /// What is wrong with one that was found, such as its age. Empty if nothing is.
  std::function<std::string(const Path&)> objection;
  /// How to get it without scripts/install, where that does no harm.
  std::string by_hand;
};

/// The one that its variable names, or else the first without an objection. If there is none, it tries
/// install_tool(), and then throws with what to install.
Path require_tool(const Tool& tool);

/// Runs the program in POOLCHAOS_INSTALLER, once for each recipe. False if there is none; throws if it fails.
bool install_tool(const std::string& recipe);

/// The same for one that a run can do without, if pins/ has it from conda-forge and micromamba is there.
void try_fetching(const std::string& recipe);
/// The folders of the programs that scripts/install has put into the cache.
std::vector<Path> cached_tool_folders();

/// Words that tell the user to run scripts/install.
std::string how_to_install(const std::string& recipe);

}  // namespace poolchaos
