#include "harness/guest/file_proxy.hpp"

#include <fcntl.h>
#include <linux/fuse.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <utility>

namespace poolchaos::guest {
namespace {

constexpr uint32_t kMostPagesInARead = 128;
constexpr size_t kMostOpenFiles = 200;
/// Nothing that the guest has seen ever changes for it.
constexpr uint64_t kValidSeconds = INT_MAX;

fuse_attr attributes_of(const struct stat& status) {
  fuse_attr attributes{
      .ino = status.st_ino, .mode = status.st_mode, .uid = status.st_uid, .gid = status.st_gid};
  attributes.size = status.st_size;
  attributes.blocks = status.st_blocks;
  attributes.nlink = status.st_nlink;
  attributes.rdev = status.st_rdev;
  attributes.atime = attributes.mtime = status.st_mtim.tv_sec;
  attributes.atimensec = attributes.mtimensec = status.st_mtim.tv_nsec;
  attributes.ctime = status.st_ctim.tv_sec;
  return attributes;
}

}  // namespace

FileProxy::FileProxy(int device, std::string share)
    : device_(device), share_(std::move(share)), buffer_(size_t{kMostPagesInARead} * ::getpagesize()) {
  take_up();
  look_up("");
}

void FileProxy::let_go() {
  close_files();
  must(::umount(share_.c_str()), "let go of the host's files");
}

void FileProxy::close_files() {
  for (int* descriptor : std::exchange(open_, {})) ::close(std::exchange(*descriptor, -1));
}

void FileProxy::reply(int error, const void* body, size_t size) const {
  fuse_out_header header{static_cast<uint32_t>(sizeof header + size), -error, request_};
  const std::array parts{iovec{&header, sizeof header}, iovec{const_cast<void*>(body), size}};
  // Whoever asked may have been killed.
  if (::writev(device_, parts.data(), parts.size()) < 0 && errno != ENOENT) must(-1, "answer for a file");
}

uint64_t FileProxy::look_up(const std::string& path) {
  const auto [known, is_new] = numbers_.try_emplace(path, 0);
  if (!is_new) return known->second;
  File file{path};
  const bool is_there = ::lstat((share_ + path).c_str(), &file.status) == 0;
  if (!path.empty()) seen_ += path + '\0' + stamp_of(is_there ? &file.status : nullptr) + '\0';
  if (!is_there) return 0;
  files_.push_back(std::move(file));
  return known->second = files_.size() - 1;
}

void FileProxy::read(File& file, uint64_t offset, size_t size) {
  if (file.descriptor < 0) {
    if (open_.size() == kMostOpenFiles) close_files();
    // The reader's own cache keeps the pages.
    file.descriptor = ::open((share_ + file.path).c_str(), O_RDONLY | O_DIRECT);
    if (file.descriptor < 0) return reply(errno);
    open_.push_back(&file.descriptor);
  }
  const ssize_t got = ::pread(file.descriptor, buffer_.data(), size, static_cast<off_t>(offset));
  got < 0 ? reply(errno) : reply(0, buffer_.data(), got);
}

void FileProxy::list(File& folder, uint64_t offset, size_t size) {
  if (folder.listing.empty()) {
    const auto names = names_in(share_ + folder.path);
    seen_ += folder.path + '/' + '\0' + stamp_of(names) + '\0';
    folder.listing = {".", ".."};
    folder.listing.insert(folder.listing.end(), names.begin(), names.end());
  }
  std::string entries;
  for (; offset < folder.listing.size(); ++offset) {
    const std::string& name = folder.listing[offset];
    // With no type, a reader that cares looks the file up, and only then does the machine depend on it.
    const fuse_dirent entry{
        .ino = UINT32_MAX, .off = offset + 1, .namelen = static_cast<uint32_t>(name.size())};
    const size_t end = entries.size() + FUSE_DIRENT_SIZE(&entry);
    if (end > size) break;
    entries.append(reinterpret_cast<const char*>(&entry), FUSE_NAME_OFFSET).append(name).resize(end);
  }
  reply(0, entries.data(), entries.size());
}

void FileProxy::serve() {
  if (::read(device_, buffer_.data(), buffer_.size()) < 0) return;
  const auto header = *reinterpret_cast<const fuse_in_header*>(buffer_.data());
  const char* body = buffer_.data() + sizeof header;
  const auto range = *reinterpret_cast<const fuse_read_in*>(body);
  File& file = files_.at(header.nodeid);
  request_ = header.unique;
  switch (header.opcode) {
    case FUSE_INIT:
      return reply_with(fuse_init_out{.major = FUSE_KERNEL_VERSION,
                                      .minor = FUSE_KERNEL_MINOR_VERSION,
                                      .max_readahead = UINT32_MAX,
                                      .flags = FUSE_MAX_PAGES | FUSE_CACHE_SYMLINKS,
                                      .max_write = 4096,
                                      .max_pages = kMostPagesInARead});
    case FUSE_LOOKUP: {
      const uint64_t number = look_up(file.path + "/" + body);
      return reply_with(fuse_entry_out{.nodeid = number,
                                       .entry_valid = kValidSeconds,
                                       .attr_valid = kValidSeconds,
                                       .attr = attributes_of(files_[number].status)});
    }
    case FUSE_GETATTR:
      return reply_with(fuse_attr_out{.attr_valid = kValidSeconds, .attr = attributes_of(file.status)});
    case FUSE_READLINK: {
      const ssize_t size = ::readlink((share_ + file.path).c_str(), buffer_.data(), PATH_MAX - 1);
      return size < 0 ? reply(errno) : reply(0, buffer_.data(), size);
    }
    case FUSE_READ:
      return read(file, range.offset, range.size);
    case FUSE_READDIR:
      return list(file, range.offset, range.size);
    case FUSE_STATFS:
      return reply_with(fuse_statfs_out{{.bsize = 4096, .namelen = NAME_MAX}});
    case FUSE_IOCTL:
      return reply(ENOTTY);
    case FUSE_FORGET:
    case FUSE_BATCH_FORGET:
    case FUSE_INTERRUPT:
      return;
    default:
      // The kernel then stops asking, also before it opens a file.
      return reply(ENOSYS);
  }
}

}  // namespace poolchaos::guest
