#include "harness/os/cache.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <iostream>

#include "harness/base/error.hpp"
#include "harness/os/event_loop.hpp"

namespace poolchaos {
namespace {

constexpr Duration kCacheLockLimit = 15min;
constexpr size_t kEntriesKeptOfAKind = 6;
constexpr Duration kEntryMayBeInUse = 24h * 7;

/// Removes the least recently used entries of a kind, so that upgrades do not fill the disk.
void prune_cache(const Path& folder) {
  std::vector<std::pair<std::filesystem::file_time_type, Path>> entries;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.is_directory()) entries.emplace_back(entry.last_write_time(), entry.path());
  }
  std::sort(entries.rbegin(), entries.rend());
  const auto idle_before = std::filesystem::file_time_type::clock::now() - kEntryMayBeInUse;
  for (size_t i = kEntriesKeptOfAKind; i < entries.size(); ++i) {
    if (entries[i].first < idle_before) remove_all(entries[i].second);
  }
}

}  // namespace

std::optional<Path> cache_folder() {
  Path folder;
  if (const auto named = environment("POOLCHAOS_CACHE")) {
    folder = *named;
  } else if (const auto base = environment("XDG_CACHE_HOME")) {
    folder = Path(*base) / "poolchaos";
  } else if (const auto home = environment("HOME")) {
    folder = Path(*home) / ".cache/poolchaos";
  }
  std::error_code ignored;
  create_directories(folder, ignored);
  if (::access(folder.c_str(), W_OK) != 0) return std::nullopt;
  return canonical(folder);
}

void announce(std::string_view work) {
  std::cerr << "poolchaos: " << work << "\n";
}

std::string file_stamp(const Path& path) {
  struct stat status{};
  checked(::stat(path.c_str(), &status), "read " + path.string());
  return fmt::format("{} {} {}.{}\n", canonical(path).string(), status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec);
}

Path cached(const Path& cache, std::string_view kind, std::string_view inputs,
            const std::function<void(const Path&)>& build) {
  const Path folder = cache / kind;
  Path entry = folder / fmt::format("{:016x}", std::hash<std::string_view>()(inputs));
  if (::utimensat(AT_FDCWD, entry.c_str(), nullptr, 0) == 0) return entry;

  make_directories(folder);
  const Fd lock = open_file(folder / "lock", O_WRONLY | O_CREAT);
  const Instant give_up = now() + kCacheLockLimit;
  EventLoop loop;
  while (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK || now() > give_up) checked(-1, "lock " + folder.string());
    loop.run_until([] { return false; }, 50ms);
  }
  if (exists(entry)) return entry;

  const Path partial = folder / "partial";
  remove_all(partial);
  make_directories(partial);
  try {
    build(partial);
  } catch (...) {
    std::error_code ignored;
    remove_all(partial, ignored);
    throw;
  }
  rename(partial, entry);
  prune_cache(folder);
  return entry;
}

}  // namespace poolchaos
