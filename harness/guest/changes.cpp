#include "harness/guest/changes.hpp"

#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "harness/guest/system.hpp"

namespace poolchaos::guest {
namespace {

class ChangeSender {
 public:
  ChangeSender(std::string upper, int port) : upper_(std::move(upper)), port_(port) {}

  void send_folder(const std::string& folder) const {
    for (const std::string& name : names_in(upper_ + folder)) {
      const std::string path = std::string(folder).append("/").append(name);
      if (!is_scratch(path)) send_entry(path);
    }
  }

  void send_end() const {
    send_record(FileChange::end, "", 0, 0);
    send(kEndOfOutput, "");
  }

 private:
  void send(const char* file, std::string_view bytes) const {
    const std::string frame = std::to_string(bytes.size()) + " " + file + "\n" + std::string(bytes);
    for (std::string_view rest = frame; !rest.empty();)
      rest.remove_prefix(must(::write(port_, rest.data(), rest.size()), "send the host its files"));
  }

  /// A JVM lists its process ids in the one, which mean nothing on the host. An embedded Tomcat leaves a tree
  /// of empty folders with a new name at each start, which would make the saved machine stale every time.
  bool is_scratch(const std::string& path) const {
    using std::filesystem::recursive_directory_iterator;
    if (path.starts_with("/tmp/hsperfdata_")) return true;
    return path.starts_with("/tmp/tomcat") && std::filesystem::is_directory(upper_ + path) &&
           std::all_of(recursive_directory_iterator(upper_ + path), {},
                       [](const auto& each) { return each.is_directory(); });
  }

  void send_record(FileChange change, const std::string& path, mode_t mode, size_t size) const {
    send(kChangesFile, std::string(1, static_cast<char>(change)) + " " + std::to_string(mode & ACCESSPERMS) +
                           " " + std::to_string(path.size()) + " " + std::to_string(size) + "\n" + path);
  }

  void send_entry(const std::string& path) const {
    const std::string upper = upper_ + path;
    struct stat status{};
    must(::lstat(upper.c_str(), &status), "look at " + path);
    // Overlayfs marks a removal with a device of number 0, and a folder that hides the one below as opaque.
    char opaque = 0;
    if (S_ISDIR(status.st_mode)) ::lgetxattr(upper.c_str(), "trusted.overlay.opaque", &opaque, 1);
    if (opaque == 'y' || (S_ISCHR(status.st_mode) && status.st_rdev == 0))
      send_record(FileChange::removal, path, 0, 0);
    if (S_ISDIR(status.st_mode)) {
      send_record(FileChange::folder, path, status.st_mode, 0);
      send_folder(path);
    } else if (S_ISLNK(status.st_mode)) {
      const std::string target = std::filesystem::read_symlink(upper);
      send_record(FileChange::link, path, 0, target.size());
      send(kChangesFile, target);
    } else if (S_ISREG(status.st_mode)) {
      send_record(FileChange::file, path, status.st_mode, status.st_size);
      std::string block(size_t{1} << 16, '\0');
      for (std::ifstream file(upper); file.read(block.data(), std::ssize(block)).gcount() > 0;)
        send(kChangesFile, std::string_view(block).substr(0, file.gcount()));
    }
  }

  std::string upper_;
  int port_;
};

}  // namespace

void send_changes(const std::string& upper, int port) {
  // The lab had made it non-blocking.
  must(::fcntl(port, F_SETFL, 0), "take the port back");
  const ChangeSender sender(upper, port);
  sender.send_folder("");
  sender.send_end();
}

}  // namespace poolchaos::guest
