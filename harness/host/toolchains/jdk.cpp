#include "harness/host/toolchains/jdk.hpp"

#include <mutex>
#include <regex>
#include <set>

#include "harness/base/error.hpp"
#include "harness/os/cache.hpp"
#include "harness/os/tools.hpp"

namespace poolchaos {
namespace {

constexpr int kOldestJava = 17;

std::string jdk_remedy() {
  return fmt::format("{}, or set JAVA_HOME to a JDK of version {} or later", how_to_install("java"),
                     kOldestJava);
}

bool is_old_java(const Path& home) {
  const std::string release = exists(home / "release") ? read_file(home / "release") : "";
  std::smatch version;
  return std::regex_search(release, version, std::regex("JAVA_VERSION=\"([0-9]{1,4})")) &&
         std::stoi(version[1]) < kOldestJava;
}

Path home_of_java(const Path& java) {
  return canonical(java).parent_path().parent_path();
}

std::optional<Path> find_jdk() {
  std::vector<Path> homes;
  if (const auto java = find_program("java")) homes.push_back(home_of_java(*java));
  std::error_code none;
  for (const Path& home : std::set<Path>(std::filesystem::directory_iterator("/usr/lib/jvm", none), {}))
    homes.push_back(home);
  for (const Path& home : homes) {
    if (is_program(home / "bin/javac") && !is_old_java(home)) return canonical(home);
  }
  return std::nullopt;
}

}  // namespace

Jdk::Jdk() {
  const auto named = environment("JAVA_HOME");
  if (named) {
    const Path java = Path(*named) / "bin/java";
    if (!exists(java)) throw Error("JAVA_HOME is {}, which has no bin/java; {}", *named, jdk_remedy());
    home_ = home_of_java(java);
    if (!is_old_java(home_)) return;
  }
  auto found = find_jdk();
  if (!found && install_tool("java")) found = find_jdk();
  if (!found) throw Error("JDBC pools need a JDK of version {} or later; {}", kOldestJava, jdk_remedy());
  home_ = *found;
  // JAVA_HOME is as a rule set for other work, as on a CI runner.
  static std::once_flag once;
  if (named) {
    std::call_once(once, [&] {
      announce(fmt::format("JAVA_HOME is older than Java {}, so JDBC pools run on {}", kOldestJava,
                           home_.string()));
    });
  }
}

std::string Jdk::program(const std::string& name) const {
  const Path path = home_ / "bin" / name;
  if (!exists(path))
    throw Error("JDBC pools need {}, which {} lacks; {}", name, home_.string(), jdk_remedy());
  return path;
}

}  // namespace poolchaos
