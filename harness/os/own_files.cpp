#include "harness/os/own_files.hpp"

#include <fcntl.h>

#include "harness/base/error.hpp"
#include "harness/os/digest.hpp"

namespace poolchaos {

void refuse_to_replace(const Path& file, std::string_view option) {
  throw Error(
      "{} would be replaced, and it is not as poolchaos wrote it; move it, or choose another place with {}",
      file.lexically_normal().string(), option);
}

bool is_taken(const Path& path) {
  std::error_code absent;
  return exists(symlink_status(path, absent));
}

bool begins_with_mark(const Path& file, std::string_view mark) {
  constexpr size_t kStart = 1000;
  return is_regular_file(file) && read_file(file, kStart).substr(0, kStart).find(mark) != std::string::npos;
}

std::string OwnFiles::line_for(const Path& file, std::string_view bytes) const {
  return fmt::format("{}  {}\n", sha256_of(bytes), file.lexically_relative(folder_).string());
}

void OwnFiles::claim(const Path& file) const {
  if (!is_taken(file)) return;
  if (!is_regular_file(file) || !exists(list_) ||
      read_file(list_).find(line_for(file, read_file(file))) == std::string::npos)
    refuse_to_replace(file);
}

void OwnFiles::write(const Path& file, std::string_view bytes) const {
  if (!is_regular_file(file) || read_file(file) != bytes) claim(file);
  // First, so that a kill leaves no file that the list lacks.
  write_all(open_file(list_, O_WRONLY | O_CREAT | O_APPEND).get(), line_for(file, bytes), list_);
  write_whole(file, bytes);
}

}  // namespace poolchaos
