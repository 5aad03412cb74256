#include "harness/host/toolchains/jdk.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "harness/base/error.hpp"
#include "harness/base/pattern.hpp"
#include "harness/os/cache.hpp"
#include "harness/os/tools.hpp"

namespace poolchaos {
namespace {

constexpr int kOldestJava = 17;

std::string jdk_remedy() {
  return fmt::format("{}, or set JAVA_HOME to a JDK of version {} or later", how_to_install("java"),
                     kOldestJava);
}

int version_in(const Path& home) {
  const std::string release = exists(home / "release") ? read_file(home / "release") : "";
  const Match version = Pattern(R"(JAVA_VERSION="(?:1\.)?([0-9]{1,4}))").find(release);
  return version ? std::stoi(version[1]) : 0;
}

bool is_old_java(const Path& home) {
  return version_in(home) > 0 && version_in(home) < kOldestJava;
}

Path home_of_java(const Path& java) {
  const Path home = canonical(java).parent_path().parent_path();
  return home.filename() == "jre" ? home.parent_path() : home;
}

std::vector<Path> usual_homes() {
  std::vector<Path> homes;
  if (const auto java = find_program("java")) homes.push_back(home_of_java(*java));
  std::error_code none;
  for (const Path& home : std::set<Path>(std::filesystem::directory_iterator("/usr/lib/jvm", none), {}))
    homes.push_back(home);
  return homes;
}

std::optional<Path> find_jdk() {
  for (const Path& home : usual_homes()) {
    if (is_program(home / "bin/javac") && !is_old_java(home)) return canonical(home);
  }
  return std::nullopt;
}

std::optional<Path> find_java(int version) {
  std::vector<Path> homes = usual_homes();
  if (const auto named = environment("JAVA_HOME")) homes.insert(homes.begin(), *named);
  for (const Path& home : homes) {
    if (is_program(home / "bin/java") && version_in(home) == version) return canonical(home);
  }
  for (const Path& folder : cached_tool_folders()) {
    if (const Path java = folder / fmt::format("java{}", version); is_program(java))
      return home_of_java(java);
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

Jdk::Jdk(int version) {
  const std::string recipe = fmt::format("java{}", version);
  const bool has_recipe = std::ranges::count(kLongTermJavas, version) > 0;
  auto found = find_java(version);
  if (!found && has_recipe && install_tool(recipe)) found = find_java(version);
  if (!found)
    throw Error("this machine has no Java {}; {}set JAVA_HOME to one", version,
                has_recipe ? how_to_install(recipe) + ", or " : "");
  home_ = *found;
}

int java_needed_by(const Path& jar) {
  constexpr int kClassVersionOfJava0 = 44;
  const std::unique_ptr<archive, int (*)(archive*)> zip(archive_read_new(), archive_read_free);
  archive_read_support_format_zip(zip.get());
  archive_entry* entry = nullptr;
  if (archive_read_open_filename(zip.get(), jar.c_str(), 1 << 16) != ARCHIVE_OK) return 0;
  while (archive_read_next_header(zip.get(), &entry) == ARCHIVE_OK) {
    const std::string_view name = archive_entry_pathname(entry);
    std::array<unsigned char, 8> head{};
    if (name.ends_with(".class") && !name.starts_with("META-INF") && !name.ends_with("-info.class") &&
        archive_read_data(zip.get(), head.data(), head.size()) == std::ssize(head))
      return head.back() - kClassVersionOfJava0;
  }
  return 0;
}

int Jdk::version() const {
  return version_in(home_);
}

std::string Jdk::program(const std::string& name) const {
  const Path path = home_ / "bin" / name;
  if (!exists(path))
    throw Error("JDBC pools need {}, which {} lacks; {}", name, home_.string(), jdk_remedy());
  return path;
}

}  // namespace poolchaos
