#include "harness/os/cache_seal.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <fstream>
#include <functional>
#include <set>

#include "harness/base/error.hpp"
#include "harness/base/text.hpp"
#include "harness/os/digest.hpp"

namespace poolchaos {
namespace {

/// Of all that lies below the folder, in any order. Empty if some of it cannot be read.
std::string folder_digest(const Path& folder,
                          const std::function<std::string(const Path&, const struct stat&)>& describe_file) {
  std::set<std::string> lines;
  try {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
      struct stat status{};
      if (::lstat(entry.path().c_str(), &status) != 0) return "";
      lines.insert(fmt::format("{} {:o} {}", entry.path().native().substr(folder.native().size()),
                               status.st_mode & (S_IFMT | S_IRWXU),
                               S_ISREG(status.st_mode)   ? describe_file(entry.path(), status)
                               : S_ISLNK(status.st_mode) ? read_symlink(entry.path()).string()
                                                         : ""));
    }
  } catch (const std::runtime_error&) {
    return "";
  }
  return sha256_of(join({lines.begin(), lines.end()}, "\n"));
}

std::string digest_of_stamps(const Path& folder) {
  // A crash can lose a file's bytes and keep its times.
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  // No program can set the time of the last change back.
  return boot + "/" + folder_digest(folder, [](const Path& /*file*/, const struct stat& status) {
           return fmt::format("{} {} {}.{}", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                              status.st_ctim.tv_nsec);
         });
}

std::string digest_of_contents(const Path& folder) {
  std::string block(1 << 20, '\0');
  return folder_digest(folder, [&](const Path& file, const struct stat& /*status*/) {
    const Fd input = open_file(file, O_RDONLY);
    std::string hashes;
    while (const size_t size = checked(::read(input.get(), block.data(), block.size()), "read the cache"))
      hashes += sha256_of({block.data(), size});
    return hashes;
  });
}

}  // namespace

CacheSeal CacheSeal::of(const Path& folder) {
  return {folder, digest_of_stamps(folder), digest_of_contents(folder)};
}

std::optional<CacheSeal> CacheSeal::read(const Path& file) {
  std::string name;
  CacheSeal seal;
  if (!(std::ifstream(file) >> name >> seal.stamps >> seal.contents) ||
      !name.starts_with(file.stem().string()) || name.find('/') != std::string::npos)
    return std::nullopt;
  seal.folder = file.parent_path() / name;
  return seal;
}

void CacheSeal::write(const Path& file) const {
  write_whole(file, fmt::format("{} {} {}\n", folder.filename().string(), stamps, contents));
}

bool CacheSeal::is_untouched() const {
  return digest_of_stamps(folder) == stamps;
}

}  // namespace poolchaos
