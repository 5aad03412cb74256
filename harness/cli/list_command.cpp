#include <iostream>

#include "harness/base/error.hpp"
#include "harness/cli/arguments.hpp"
#include "harness/cli/commands.hpp"
#include "harness/host/input_files.hpp"
#include "harness/os/installed.hpp"

namespace poolchaos {

int list_command(const Names& words) {
  Arguments arguments(
      "Usage: poolchaos list [WORD...]\n\n"
      "Lists the bundled scenarios, or those with all of these words in their name or description.",
      fmt::format("The files are in {}", (data_folder() / "scenarios").string()));
  arguments.flag("names", "print only the names");
  if (!arguments.parse(words)) return 0;
  for (const auto& [name, file] : bundled_scenarios()) {
    const std::string entry =
        fmt::format("{}\n    {}\n", name, Document::load(file)->root.value("description", ""));
    const auto is_in_entry = [&](const std::string& word) {
      return ::strcasestr(entry.c_str(), word.c_str()) != nullptr;
    };
    if (std::ranges::all_of(arguments.operands(), is_in_entry))
      std::cout << (arguments.has("names") ? name + "\n" : entry);
  }
  return 0;
}

}  // namespace poolchaos
