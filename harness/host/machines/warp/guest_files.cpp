#include "harness/host/machines/warp/guest_files.hpp"

#include <fcntl.h>

#include <fstream>
#include <map>

#include "harness/base/error.hpp"
#include "harness/base/text.hpp"
#include "harness/job/guest_contract.hpp"

namespace poolchaos {
namespace {

struct ChangeRecord {
  Change change = Change::file;
  mode_t mode = 0;
  Path path;
  /// Where its content is in the stream.
  std::streamoff from = 0;
  std::streamoff size = 0;
};

class Delivery {
 public:
  Delivery(const Path& run_folder, std::filesystem::file_time_type began)
      : stream_(run_folder / kChangesFile, std::ios::binary),
        size_(static_cast<std::streamoff>(file_size(run_folder / kChangesFile))),
        spare_(run_folder / "undelivered"),
        began_(began) {}

  /// Gives what went wrong.
  Names make() {
    Names problems;
    bool is_whole = false;
    for (std::streamoff at = 0; at < size_;) {
      const auto record = read_record(at);
      if (!record) break;
      is_whole = record->change == Change::end;
      at = record->from + record->size;
      try {
        apply(*record, record->path);
      } catch (const std::runtime_error& problem) {
        problems.push_back(problem.what() + keep_spare(*record));
      }
    }
    if (!is_whole) problems.emplace_back("the run was ended before the guest had sent them all");
    // Last, since one may be closed to its owner.
    for (const auto& [folder, mode] : new_folders_) ::chmod(folder.c_str(), mode);
    return problems;
  }

 private:
  /// None if it is cut off.
  std::optional<ChangeRecord> read_record(std::streamoff at) {
    char change = 0;
    ChangeRecord record;
    std::streamoff path_size = 0;
    if (!(stream_.seekg(at) >> change >> record.mode >> path_size >> record.size).ignore())
      return std::nullopt;
    record.from = stream_.tellg() + path_size;
    if (stream_.eof() || record.from + record.size > size_) return std::nullopt;
    record.change = static_cast<Change>(change);
    record.path = take(path_size);
    return record;
  }

  std::string take(std::streamoff size) {
    std::string bytes(size, '\0');
    stream_.read(bytes.data(), size);
    return bytes;
  }

  void apply(const ChangeRecord& record, const Path& path) {
    if (record.change == Change::end) return;
    const bool was_a_folder = is_directory(symlink_status(path));
    if (record.change == Change::removal || (was_a_folder && record.change != Change::folder))
      remove_if_old(path);
    if (record.change == Change::folder && !was_a_folder) {
      make_directories(path);
      new_folders_.emplace(path, record.mode);
    } else if (record.change == Change::link) {
      std::filesystem::remove(path);
      std::filesystem::create_symlink(take(record.size), path);
    } else if (record.change == Change::file) {
      put_file(record, path);
    }
  }

  void remove_if_old(const Path& path) const {
    struct stat status{};
    if (::lstat(path.c_str(), &status) != 0) return;
    if (S_ISDIR(status.st_mode)) {
      for (const std::string& name : names_in(path)) remove_if_old(path / name);
      ::rmdir(path.c_str());
    } else if (S_ISLNK(status.st_mode) || last_write_time(path) < began_) {
      checked(::unlink(path.c_str()), "remove " + path.string());
    }
  }

  /// In one step, unless the file is a mount point or its folder is closed to us.
  void put_file(const ChangeRecord& record, const Path& path) {
    const Path partial = path.parent_path() / fmt::format(".poolchaos.{}", ::getpid());
    try {
      write_content(record, partial);
      checked(::rename(partial.c_str(), path.c_str()), "write " + path.string());
    } catch (const Error&) {
      const bool may_work_in_place = errno == EBUSY || errno == EACCES || errno == EPERM;
      ::unlink(partial.c_str());
      if (!may_work_in_place) throw;
      write_content(record, path);
    }
  }

  void write_content(const ChangeRecord& record, const Path& path) {
    constexpr std::streamoff kBlock = 1 << 20;
    const Fd file = open_file(path, O_WRONLY | O_CREAT | O_TRUNC);
    ::fchmod(file.get(), record.mode);
    stream_.seekg(record.from);
    for (std::streamoff left = record.size; left > 0; left -= kBlock)
      write_all(file.get(), take(std::min(left, kBlock)), path);
  }

  /// Words to follow the problem.
  std::string keep_spare(const ChangeRecord& record) {
    if (record.change != Change::file) return "";
    const Path spare = spare_ / record.path.relative_path();
    try {
      make_directories(spare.parent_path());
      write_content(record, spare);
      return "; it is in " + spare.string();
    } catch (const Error& problem) {
      return fmt::format("; and {}", problem.what());
    }
  }

  std::ifstream stream_;
  std::streamoff size_;
  Path spare_;
  std::filesystem::file_time_type began_;
  /// The deepest first.
  std::map<Path, mode_t, std::greater<>> new_folders_;
};

}  // namespace

std::string deliver_guest_files(const Path& run_folder, std::filesystem::file_time_type began) {
  if (!exists(run_folder / kChangesFile)) return "";
  const Names problems = Delivery(run_folder, began).make();
  std::filesystem::remove(run_folder / kChangesFile);
  return problems.empty() ? ""
                          : "not all the files that were written on the warp clock have arrived: " +
                                join(problems, "\n  ");
}

}  // namespace poolchaos
