#include "harness/os/cache.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <iostream>

#include "harness/base/error.hpp"
#include "harness/os/cache_seal.hpp"
#include "harness/os/digest.hpp"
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
  for (const Path& file : std::vector<Path>(std::filesystem::directory_iterator(folder), {})) {
    const auto seal = file.extension() == ".seal" ? CacheSeal::read(file) : std::nullopt;
    if (seal && !exists(seal->folder)) remove(file);
  }
}

Path noted_as_used(const Path& entry) {
  ::utimensat(AT_FDCWD, entry.c_str(), nullptr, 0);
  return entry;
}

Fd await_cache_lock(const Path& folder) {
  Fd lock = open_file(folder / "lock", O_WRONLY | O_CREAT);
  const Instant give_up = now() + kCacheLockLimit;
  EventLoop loop;
  while (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK || now() > give_up) checked(-1, "lock " + folder.string());
    loop.run_until([] { return false; }, 50ms);
  }
  return lock;
}

/// Under a name of its own, since a run may still be reading an entry that this one replaces.
Path build_entry(const Path& first_choice, const std::function<void(const Path&)>& build) {
  const Path partial = first_choice.parent_path() / "partial";
  remove_all(partial);
  make_directories(partial);
  try {
    build(partial);
  } catch (...) {
    std::error_code ignored;
    remove_all(partial, ignored);
    throw;
  }
  Path entry = first_choice;
  for (int number = 2; exists(symlink_status(entry)); ++number)
    entry = fmt::format("{}-{}", first_choice.string(), number);
  rename(partial, entry);
  return entry;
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
  const Path first_choice = folder / cache_key(inputs);
  const Path seal_file = first_choice.string() + ".seal";
  if (const auto seal = CacheSeal::read(seal_file); seal && seal->is_untouched())
    return noted_as_used(seal->folder);

  make_directories(folder);
  const Fd lock = await_cache_lock(folder);
  if (const auto seal = CacheSeal::read(seal_file); seal && exists(seal->folder)) {
    if (seal->is_untouched()) return noted_as_used(seal->folder);
    // A copy of a cache, as CI restores it, has other times and the same bytes.
    if (const CacheSeal present = CacheSeal::of(seal->folder); present.contents == seal->contents) {
      present.write(seal_file);
      return noted_as_used(seal->folder);
    }
    announce(fmt::format("{} is damaged, and is being built again", seal->folder.string()));
  }
  Path entry = build_entry(first_choice, build);
  CacheSeal::of(entry).write(seal_file);
  prune_cache(folder);
  return entry;
}

}  // namespace poolchaos
