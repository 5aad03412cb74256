#include "harness/host/toolchains/pins.hpp"

#include <algorithm>
#include <sstream>

#include "harness/base/error.hpp"
#include "harness/os/cache.hpp"
#include "harness/os/digest.hpp"
#include "harness/os/installed.hpp"
#include "harness/os/process.hpp"

namespace poolchaos {
namespace {

struct PinnedPackage {
  /// With its marker and hashes.
  std::string requirement;
  Names needed_by;

  std::string name() const { return requirement.substr(0, requirement.find("==")); }
};

std::vector<PinnedPackage> pinned_packages() {
  constexpr std::string_view kVia = "    # via ";
  std::vector<PinnedPackage> packages;
  for (const std::string& line :
       split(replaced(read_file(data_folder() / "pins/pip.txt"), "\\\n", ""), '\n')) {
    if (line.starts_with(kVia)) {
      packages.back().needed_by = split(replaced(line.substr(kVia.size()), " ", ""), ',');
    } else if (!line.empty()) {
      packages.push_back({line, {}});
    }
  }
  return packages;
}

}  // namespace

std::string pinned_requirements(const Names& requirements) {
  const std::vector<PinnedPackage> packages = pinned_packages();
  Names wanted;
  for (const std::string& requirement : requirements) {
    const auto pinned = std::ranges::find_if(packages, [&](const PinnedPackage& each) {
      return each.requirement.starts_with(replaced(requirement, "[binary]", "") + " ");
    });
    if (pinned == packages.end()) return {};
    wanted.push_back(pinned->name());
  }
  for (size_t i = 0; i < wanted.size(); ++i) {
    for (const PinnedPackage& each : packages) {
      if (contains(each.needed_by, wanted[i]) && !contains(wanted, each.name()))
        wanted.push_back(each.name());
    }
  }
  std::string text;
  for (const PinnedPackage& each : packages) {
    if (contains(wanted, each.name())) text += each.requirement + "\n";
  }
  return text;
}

void check_pinned_jars(const Path& repository) {
  std::istringstream pins(read_file(data_folder() / "pins/maven.sha256"));
  for (std::string pinned, name; pins >> pinned >> name;) {
    const Path jar = repository / name;
    if (!exists(jar)) continue;
    const std::string found = sha256_of(read_file(jar));
    if (found == pinned) continue;
    remove(jar);
    throw Error(
        "Maven fetched a {} that is not the published one: its SHA-256 is {}, and should be {}. It was "
        "removed; check the mirrors in your Maven settings",
        name, found, pinned);
  }
}

Path plugin_guard(const Jdk& jdk, const Path& cache) {
  const Path source = data_folder() / "pins/PluginGuard.java";
  const std::string pins = read_file(data_folder() / "pins/maven.sha256");
  const auto build = [&](const Path& folder) {
    write_file(folder / "maven.sha256", pins);
    write_file(folder / "manifest", "Premain-Class: PluginGuard\n");
    for (const Names& step :
         {Names{jdk.program("javac"), "-J-XX:TieredStopAtLevel=1", "--release", "17", "-d", ".", source},
          Names{jdk.program("jar"), "cfm", "guard.jar", "manifest", "PluginGuard.class", "maven.sha256"}})
      run_to_end({.arguments = step, .folder = folder}, kJdkToolLimit);
  };
  return cached(cache, "plugin-guard", read_file(source) + pins, build) / "guard.jar";
}

}  // namespace poolchaos
