#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <set>
#include <string>

/// What the host, the guest's first process and the lab agree on.
///
/// The guest sends kReady on its virtio port and waits; that is the state in the snapshot. The host then
/// sends an order: a line with its size, and fields that each end in NUL. They are the time in seconds, the
/// user id, the group ids with spaces between, the working folder, the poolchaos program, whether the machine
/// is to be saved (1 or 0), and then the environment. From there on the port is the lab's channel.
///
/// A lab that has kCheckpoint writes a byte to it once its machine is worth saving. The guest then sends the
/// host kSaveNow, as an Outbox would, with a path and a stamp for each file that it has looked at, all ending
/// in NUL. It stands still until the host sends a line: kRestored or kContinued, and a seed. That letter is
/// the lab's answer on kCheckpoint, and a job follows on its channel. A further byte is answered with the
/// files that the guest has looked at since, in the same form, after which the guest closes kCheckpoint.
///
/// A lab that exits with kSendChanges has left its stream open. The guest then sends kChangesFile, and
/// kEndOfOutput. That file has a record for each change to the host's files, a folder before what is in it:
/// a line with a FileChange, the mode, and the sizes of a path and of a content; and then those two.
namespace poolchaos {

inline constexpr std::string_view kGuestReady = "ready\n";
inline constexpr const char* kHostFilesTag = "host";
/// In the initramfs. Their names sort in the order of loading.
inline constexpr const char* kGuestModules = "modules";

/// The descriptor on which a lab talks to the process that started it.
inline constexpr int kLabChannel = 3;
/// In the guest, the lab reads here how much of its time went into waiting for the host: lines of
/// microseconds.
inline constexpr int kHostWaits = 4;
inline constexpr int kCheckpoint = 6;
inline constexpr const char* kSaveNow = ".save";
/// Under this name the lab passes those further files on.
inline constexpr const char* kFilesSeen = ".seen";
inline constexpr char kRestored = 'r';
inline constexpr char kContinued = 'c';

inline constexpr const char* kEndOfOutput = ".end";
inline constexpr int kSendChanges = 75;
inline constexpr const char* kChangesFile = ".changes";

enum class FileChange : char {
  file = 'f',
  /// Its content is where it leads.
  link = 'l',
  folder = 'd',
  removal = 'r',
  /// The last record, which shows that none is missing.
  end = 'e'
};

/// Changes whenever what the guest can have learnt of a file does. Null stands for one that is not there. Of
/// a folder that is not its contents, which change all the time: a listing has a stamp of its own, under the
/// folder's path with a slash at the end.
inline std::string stamp_of(const struct stat* file) {
  if (file == nullptr) return "";
  std::string stamp;
  for (const long long part : {file->st_mode, file->st_uid, file->st_gid})
    stamp += std::to_string(part) + " ";
  if (S_ISDIR(file->st_mode)) return stamp;
  for (const long long part : {file->st_size, file->st_mtim.tv_sec, file->st_mtim.tv_nsec,
                               file->st_ctim.tv_sec, file->st_ctim.tv_nsec})
    stamp += std::to_string(part) + " ";
  return stamp;
}

inline std::set<std::string> names_in(const std::string& folder) {
  std::set<std::string> names;
  std::error_code unreadable;
  for (std::filesystem::directory_iterator each(folder, unreadable); each != end(each);
       each.increment(unreadable))
    names.insert(each->path().filename());
  return names;
}

inline std::string stamp_of(const std::set<std::string>& listing) {
  std::string stamp;
  for (const std::string& name : listing) stamp += name + "/";
  return stamp;
}

}  // namespace poolchaos
