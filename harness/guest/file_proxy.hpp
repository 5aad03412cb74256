#pragma once

#include <deque>
#include <map>
#include <vector>

#include "harness/guest/system.hpp"

namespace poolchaos::guest {

/// Serves the host's files, read-only, as a FUSE file system.
///
/// QEMU saves no machine that has its 9p share mounted. This knows files by their paths alone, so it can let
/// go of the share and take it up again while programs keep their files open. It also sees all that they look
/// at.
class FileProxy {
 public:
  /// It mounts the share at `share`, which no other mount namespace may see.
  FileProxy(int device, std::string share);

  /// Answers one request.
  void serve();
  void let_go();
  void take_up() const { mount_host_files(share_); }
  /// See kSaveNow.
  const std::string& files_seen() const { return seen_; }

 private:
  struct File {
    /// Empty for the root.
    std::string path;
    struct stat status{};
    int descriptor = -1;
    std::vector<std::string> listing;
  };

  void reply(int error, const void* body = nullptr, size_t size = 0) const;
  template <typename Body>
  void reply_with(const Body& body) const {
    reply(0, &body, sizeof body);
  }
  /// The file's number, or 0 if there is no such file.
  uint64_t look_up(const std::string& path);
  void read(File& file, uint64_t offset, size_t size);
  void list(File& folder, uint64_t offset, size_t size);
  void close_files();

  int device_;
  std::string share_;
  uint64_t request_ = 0;
  std::vector<char> buffer_;
  /// By number. The kernel's for the root is 1.
  std::deque<File> files_ = std::deque<File>(1);
  std::map<std::string, uint64_t> numbers_;
  std::vector<int*> open_;
  std::string seen_;
};

}  // namespace poolchaos::guest
