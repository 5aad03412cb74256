#include "harness/host/input_files.hpp"

#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/os/installed.hpp"
#include "harness/scenario/scenario.hpp"

namespace poolchaos {
namespace {

void list_folder(const Path& folder, std::vector<Path>& files) {
  if (exists(folder / "history.jsonl")) return;
  std::vector<Path> entries(std::filesystem::directory_iterator(folder), {});
  std::sort(entries.begin(), entries.end());
  for (const Path& entry : entries) {
    if (entry.filename().string().starts_with('.')) continue;
    if (is_directory(symlink_status(entry))) {
      list_folder(entry, files);
    } else if ((entry.extension() == ".json" || entry.extension() == ".jsonc") &&
               !entry.stem().string().ends_with(".schema") &&
               !(entry.stem() == "compare" && exists(folder / "compare.html"))) {
      files.push_back(entry);
    }
  }
}

bool is_users_own(const std::string& word) {
  return ::access(word.c_str(), F_OK) == 0 || word.empty() || word.front() == '/' || word.front() == '.' ||
         Path(word).has_extension();
}

Path find_scenario(const std::string& word) {
  if (is_users_own(word)) return word;
  if (is_directory(bundled_folder(word))) return bundled_folder(word);
  const auto bundled = bundled_scenarios();
  Names meant;
  Names known;
  for (const auto& [name, file] : bundled) {
    if (name == word || file.stem() == word) meant.push_back(name);
    known.insert(known.end(), {name, file.stem(), file.parent_path().filename()});
  }
  // A name keeps its meaning when a later edition of its folder has it too.
  std::erase_if(meant, [&](const std::string& name) {
    return name != word && bundled.contains(replaced(name, "-2/", "/")) &&
           name.find("-2/") != std::string::npos;
  });
  if (meant.size() > 1) throw Error("\"{}\" could be {}; give its folder too", word, join(meant, " or "));
  if (meant.size() == 1) return bundled.at(meant.front());
  const std::string hint = suggest(word, known);
  throw Error("{}: no such file, folder or bundled scenario; {}", word,
              hint.ends_with('?') ? hint : "`poolchaos list` shows those");
}

}  // namespace

std::vector<Path> list_files(const std::vector<Path>& inputs) {
  std::vector<Path> files;
  for (const Path& input : inputs) is_directory(input) ? list_folder(input, files) : files.push_back(input);
  return files;
}

bool is_pool_file(const Document& document) {
  if (!document.root.is_object()) return false;
  bool has_pool_key = false;
  bool has_other_key = false;
  for (const auto& entry : document.root.items()) {
    const bool of_pools = contains(names_of(pool_keys()), entry.key());
    const bool of_scenarios = contains(names_of(scenario_keys()), entry.key());
    if (of_scenarios && !of_pools) return false;
    has_pool_key = has_pool_key || (of_pools && !of_scenarios) ||
                   suggest(entry.key(), names_of(pool_keys())).ends_with('?');
    has_other_key =
        has_other_key || (!of_pools && suggest(entry.key(), names_of(scenario_keys())).ends_with('?'));
  }
  return has_pool_key && !has_other_key;
}

Path bundled_folder(const std::string& name) {
  return data_folder() / "scenarios" / name;
}

Path bundled_pool(const std::string& driver) {
  return bundled_folder("pools") / (driver + ".json");
}

std::map<std::string, Path> bundled_scenarios() {
  const Path folder = data_folder() / "scenarios";
  std::map<std::string, Path> scenarios;
  for (const Path& file : list_files({folder})) {
    if (file.parent_path() != folder / "pools")
      scenarios[file.lexically_relative(folder).replace_extension()] = file;
  }
  return scenarios;
}

std::vector<Path> find_scenarios(const Names& words) {
  std::vector<Path> paths(words.size());
  std::ranges::transform(words, paths.begin(), find_scenario);
  return paths;
}

std::vector<Path> find_pools(const Names& words) {
  std::vector<Path> paths;
  for (const std::string& word : words) {
    const Path bundled = bundled_pool(word);
    paths.push_back(!is_users_own(word) && exists(bundled) ? bundled : Path(word));
  }
  return paths;
}

}  // namespace poolchaos
