#include "harness/os/cache.hpp"

#include <atomic>
#include <thread>

#include "harness/base/error.hpp"
#include "harness/host/toolchains/maven.hpp"
#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

class CacheEntries : public Workspace {
 protected:
  Path entry(const std::string& cache = "cache") {
    return cached(folder / cache, "kind", "inputs", [this](const Path& empty) {
      ++builds;
      if (is_offline) throw Error("no network");
      make_directories(empty / "inner");
      write_file(empty / "inner/file", "contents");
    });
  }

  std::atomic<int> builds = 0;
  bool is_offline = false;
};

TEST_F(CacheEntries, EachKindOfDamageCostsOneRebuild) {
  const std::vector<std::function<void(const Path&)>> damages{
      [](const Path& file) { resize_file(file, 3); }, [](const Path& file) { remove(file); },
      [](const Path& file) { remove_all(file.parent_path()); },
      [](const Path& file) { permissions(file, std::filesystem::perms::none); },
      [](const Path& file) {
        const auto time = last_write_time(file);
        write_file(file, "CONTENTS");
        last_write_time(file, time);
      }};
  for (const auto& damage : damages) {
    const Path file = entry() / "inner/file";
    builds = 0;
    // A file's times are only as fine as the kernel's tick.
    std::this_thread::sleep_for(20ms);
    damage(file);
    EXPECT_EQ(read_file(entry() / "inner/file"), "contents");
    entry();
    EXPECT_EQ(builds, 1);
  }
}

TEST_F(CacheEntries, ConcurrentRunsShareARebuildAndKeepWhatTheyAreReading) {
  const Path old = entry();
  write_file(old / "inner/file", "x");
  {
    std::vector<std::jthread> runs(4);
    for (auto& run : runs)
      run = std::jthread([this] { EXPECT_EQ(read_file(entry() / "inner/file"), "contents"); });
  }
  EXPECT_EQ(builds, 2);
  EXPECT_EQ(read_file(old / "inner/file"), "x");
}

TEST_F(CacheEntries, ACopyOfTheCacheIsNotDamage) {
  entry();
  copy(folder / "cache", folder / "restored", std::filesystem::copy_options::recursive);
  EXPECT_TRUE(entry("restored").string().starts_with((folder / "restored").string()));
  EXPECT_EQ(builds, 1);
}

TEST_F(CacheEntries, OneWithoutASealIsNotUsed) {
  const Path old = entry();
  std::filesystem::remove(old.string() + ".seal");
  is_offline = true;
  EXPECT_THROW(entry(), Error);
  is_offline = false;
  EXPECT_NE(entry(), old);
}

TEST_F(CacheEntries, MavenFetchesADamagedJarAgain) {
  for (const char* name : {"whole.jar.sha1", "cut.jar.sha1"})
    write(std::string("repository/group/") + name, "a9993e364706816aba3e25717850c26c9cd0d89d  a.jar\n");
  const Path whole = write("repository/group/whole.jar", "abc");
  const Path cut = write("repository/group/cut.jar", "ab");
  remove_damaged_artifacts(folder / "repository");
  EXPECT_TRUE(exists(whole));
  EXPECT_FALSE(exists(cut));
}

}  // namespace
}  // namespace poolchaos
