#include "harness/host/machines/warp/guest_files.hpp"

#include <fcntl.h>

#include <fstream>
#include <map>

#include "harness/base/error.hpp"
#include "harness/base/text.hpp"
#include "harness/base/time.hpp"
#include "harness/job/guest_contract.hpp"
#include "harness/os/cache.hpp"

namespace poolchaos {

/// Of one run's changes.
class GuestFiles::Delivery {
 public:
  Delivery(GuestFiles& all, const Path& run_folder)
      : all_(all),
        stream_(run_folder / kChangesFile, std::ios::binary),
        size_(static_cast<std::streamoff>(file_size(run_folder / kChangesFile))),
        spare_(run_folder / "undelivered") {}

  /// Gives what went wrong.
  Names make() {
    Names problems;
    std::vector<Path> removals;
    std::optional<Record> record = read_record(0);
    for (; record && record->change != FileChange::end; record = read_record(record->from + record->size)) {
      try {
        record->change == FileChange::removal ? removals.push_back(record->path) : put(*record);
      } catch (const std::runtime_error& problem) {
        problems.push_back(problem.what() + keep_spare(*record));
      }
    }
    if (!record) problems.emplace_back("the run was ended before the guest had sent them all");
    // A removal may be one half of a move.
    for (const Path& path : problems.empty() ? removals : std::vector<Path>()) remove_if_old(path, problems);
    // Last, since one may be closed to its owner.
    for (const auto& [folder, mode] : new_folders_) ::chmod(folder.c_str(), mode);
    return problems;
  }

 private:
  struct Record {
    FileChange change = FileChange::file;
    mode_t mode = 0;
    Path path;
    /// Where its content is in the stream.
    std::streamoff from = 0;
    std::streamoff size = 0;
  };

  /// None if it is cut off.
  std::optional<Record> read_record(std::streamoff at) {
    char change = 0;
    Record record;
    std::streamoff path_size = 0;
    if (!(stream_.seekg(at) >> change >> record.mode >> path_size >> record.size).ignore().good())
      return std::nullopt;
    record.from = stream_.tellg() + path_size;
    if (record.from + record.size > size_) return std::nullopt;
    record.change = static_cast<FileChange>(change);
    record.path = take(path_size);
    return record;
  }

  std::string take(std::streamoff size) {
    std::string bytes(size, '\0');
    stream_.read(bytes.data(), size);
    return bytes;
  }

  /// Whether something other than a folder was written there since the command began, so that no guest knew
  /// it.
  bool is_new(const Path& path) const {
    struct stat status{};
    if (::lstat(path.c_str(), &status) != 0 || S_ISDIR(status.st_mode)) return false;
    const auto since_began = [this](const timespec& time) {
      return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec) -
             std::chrono::file_clock::to_sys(all_.began_).time_since_epoch();
    };
    // An archive can give a file a date in the future, but not the time of its last change.
    return since_began(status.st_mtim) >= 0s && since_began(status.st_ctim) > -1s;
  }

  void put(const Record& record) {
    const Path& path = record.path;
    if (is_new(path) && !all_.delivered_.contains(path)) {
      return announce(printable(fmt::format(
          "{} was changed during the run, so the version from the warp clock does not replace it{}",
          path.string(), keep_spare(record))));
    }
    const bool was_a_folder = is_directory(symlink_status(path));
    if (Names ignored; was_a_folder != (record.change == FileChange::folder)) remove_if_old(path, ignored);
    if (record.change == FileChange::folder && !was_a_folder) {
      make_directories(path);
      new_folders_.emplace(path, record.mode);
    } else if (record.change == FileChange::link) {
      std::filesystem::remove(path);
      std::filesystem::create_symlink(take(record.size), path);
    } else if (record.change == FileChange::file) {
      put_file(record);
    }
    all_.delivered_.insert(path);
  }

  void remove_if_old(const Path& path, Names& problems) const {
    const bool is_ours = all_.delivered_.contains(path);
    if (is_directory(symlink_status(path))) {
      for (const std::string& name : names_in(path)) remove_if_old(path / name, problems);
      if (!is_ours) ::rmdir(path.c_str());
    } else if (!is_ours && !is_new(path) && ::unlink(path.c_str()) != 0 && errno != ENOENT) {
      problems.push_back(fmt::format("cannot remove {}: {}", path.string(), std::strerror(errno)));
    }
  }

  /// In one step, unless the file is a mount point or its folder is closed to us.
  void put_file(const Record& record) {
    const Path folder = record.path.parent_path();
    if (::access(folder.c_str(), W_OK) != 0) return write_content(record, record.path);
    const Path partial = folder / fmt::format(".poolchaos.{}", ::getpid());
    try {
      write_content(record, partial);
      if (::rename(partial.c_str(), record.path.c_str()) != 0) write_content(record, record.path);
    } catch (const Error&) {
      ::unlink(partial.c_str());
      throw;
    }
    ::unlink(partial.c_str());
  }

  void write_content(const Record& record, const Path& path) {
    constexpr std::streamoff kBlock = 1 << 20;
    const Fd file = open_file(path, O_WRONLY | O_CREAT | O_TRUNC);
    ::fchmod(file.get(), record.mode);
    stream_.seekg(record.from);
    for (std::streamoff left = record.size; left > 0; left -= kBlock)
      write_all(file.get(), take(std::min(left, kBlock)), record.path);
  }

  /// Gives words to follow the problem.
  std::string keep_spare(const Record& record) {
    if (record.change != FileChange::file) return "";
    const Path spare = spare_ / record.path.relative_path();
    try {
      make_directories(spare.parent_path());
      write_content(record, spare);
      return "; it is in " + spare.string();
    } catch (const Error&) {
      return "; nor could it be kept in " + spare_.string();
    }
  }

  GuestFiles& all_;
  std::ifstream stream_;
  std::streamoff size_;
  Path spare_;
  /// The deepest first.
  std::map<Path, mode_t, std::greater<>> new_folders_;
};

std::string GuestFiles::deliver(const Path& run_folder) {
  if (!exists(run_folder / kChangesFile)) return "";
  const Names problems = Delivery(*this, run_folder).make();
  std::filesystem::remove(run_folder / kChangesFile);
  return problems.empty() ? ""
                          : "not all the files that were written on the warp clock have arrived: " +
                                join(problems, "\n  ");
}

}  // namespace poolchaos
