#include "harness/os/tools.hpp"

#include <sys/utsname.h>

#include <map>
#include <mutex>

#include "harness/base/error.hpp"
#include "harness/os/cache.hpp"
#include "harness/os/installed.hpp"
#include "harness/os/process.hpp"

namespace poolchaos {
namespace {

constexpr Duration kInstallLimit = 1h;

std::string objection_to(const Tool& tool, const Path& program) {
  try {
    return tool.objection ? tool.objection(program) : "";
  } catch (const Error& problem) {
    return problem.what();
  }
}

/// `complaint` gets the first objection.
std::optional<Path> find_fit_tool(const Tool& tool, std::string& complaint) {
  std::vector<Path> folders = search_path();
  for (const std::vector<Path>& more : {tool.also, cached_tool_folders()})
    folders.insert(folders.end(), more.begin(), more.end());
  for (const Path& folder : folders) {
    if (!is_program(folder / tool.program)) continue;
    Path program = absolute(folder / tool.program);
    const std::string objection = objection_to(tool, program);
    if (objection.empty()) return program;
    if (complaint.empty()) complaint = fmt::format("{} will not do: {}", program.string(), objection);
  }
  return std::nullopt;
}

bool run_installer(const Path& installer, const std::string& recipe) {
  EventLoop loop;
  const Process process(loop, {.arguments = {installer, recipe},
                               .descriptors = {{1, STDERR_FILENO}, {2, STDERR_FILENO}},
                               .shares_session = true});
  loop.run_until([&] { return !process.running(); }, kInstallLimit);
  return process.succeeded();
}

}  // namespace

Path require_tool(const Tool& tool) {
  const std::string remedy =
      fmt::format("{}{}, or name one in {}", tool.by_hand.empty() ? "" : tool.by_hand + ", or ",
                  how_to_install(tool.recipe), tool.variable);
  if (const auto named = environment(tool.variable)) {
    if (!is_program(*named)) throw Error("{} names {}, which is not a program", tool.variable, *named);
    Path program = std::filesystem::absolute(*named);
    if (const std::string objection = objection_to(tool, program); !objection.empty())
      throw Error("{} names {}, which will not do: {}; {}", tool.variable, *named, objection, remedy);
    return program;
  }
  std::string complaint;
  auto found = find_fit_tool(tool, complaint);
  if (!found && install_tool(tool.recipe)) found = find_fit_tool(tool, complaint);
  if (!found) throw Error("{}; {}", complaint.empty() ? "cannot find " + tool.program : complaint, remedy);
  return *found;
}

bool install_tool(const std::string& recipe) {
  const auto installer = environment("POOLCHAOS_INSTALLER");
  if (!installer) return false;
  static std::mutex one_at_a_time;
  static std::map<std::string, bool> succeeded;
  const std::scoped_lock lock(one_at_a_time);
  if (!succeeded.contains(recipe)) succeeded[recipe] = run_installer(*installer, recipe);
  if (!succeeded.at(recipe)) throw Error("the run needs {}, and `{} {}` failed", recipe, *installer, recipe);
  return true;
}

void try_fetching(const std::string& recipe) {
  utsname system{};
  ::uname(&system);
  if (!exists(data_folder() / fmt::format("pins/conda-{}/{}.txt", system.machine, recipe)) ||
      !find_program("micromamba"))
    return;
  try {
    install_tool(recipe);
  } catch (const Error&) {
    // The installer has said why, and the run's result says what stood in.
    return;
  }
}

std::vector<Path> cached_tool_folders() {
  std::vector<Path> folders;
  const auto cache = cache_folder();
  if (!cache) return folders;
  std::error_code none;
  for (const auto& tool : std::filesystem::directory_iterator(*cache / "tools", none))
    folders.push_back(tool.path() / "bin");
  return folders;
}

std::string how_to_install(const std::string& recipe) {
  return fmt::format("run `{} {}`", (data_folder() / "scripts/install").string(), recipe);
}

}  // namespace poolchaos
