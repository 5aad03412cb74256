#include "harness/os/files.hpp"

#include <fcntl.h>

#include <array>
#include <cstdlib>

#include "harness/base/error.hpp"
#include "harness/base/text.hpp"

namespace poolchaos {

Fd open_file(const Path& path, int flags) {
  const std::string attempt = ((flags & O_ACCMODE) == O_RDONLY ? "read " : "write ") + path.string();
  return Fd(checked(::open(path.c_str(), flags | O_CLOEXEC, 0666), attempt));
}

std::string read_file(const Path& path, size_t enough) {
  const Fd file = open_file(path, O_RDONLY);
  const std::string attempt = "read " + path.string();
  std::string bytes;
  std::array<char, 65536> block;
  while (const ssize_t size = checked(::read(file.get(), block.data(), block.size()), attempt)) {
    bytes.append(block.data(), size);
    if (bytes.size() >= enough) break;
  }
  return bytes;
}

void write_all(int fd, std::string_view bytes, const Path& shown_as) {
  const std::string attempt = "write " + shown_as.string();
  while (!bytes.empty()) bytes.remove_prefix(checked(::write(fd, bytes.data(), bytes.size()), attempt));
}

void write_file(const Path& path, std::string_view bytes) {
  write_all(open_file(path, O_WRONLY | O_CREAT | O_TRUNC).get(), bytes, path);
}

void write_whole(const Path& file, std::string_view bytes) {
  const Path partial = file.parent_path() / fmt::format(".{}.{}", file.filename().string(), ::getpid());
  try {
    write_file(partial, bytes);
  } catch (const Error&) {
    ::unlink(partial.c_str());
    throw;
  }
  checked(::rename(partial.c_str(), file.c_str()), "write " + file.string());
}

void make_directories(const Path& path) {
  std::error_code problem;
  std::filesystem::create_directories(path, problem);
  if (problem) throw Error("cannot make the folder {}: {}", path.string(), problem.message());
}

void require_writable_folder(const Path& path) {
  make_directories(path);
  checked(::access(path.c_str(), W_OK), "write in " + path.string());
}

std::vector<Path> search_path() {
  const Names folders = split(environment("PATH").value_or("/usr/bin:/bin"), ':');
  return {folders.begin(), folders.end()};
}

bool is_program(const Path& path) {
  return ::access(path.c_str(), X_OK) == 0 && !is_directory(path);
}

std::optional<Path> find_program(std::string_view name, const std::vector<Path>& also) {
  std::vector<Path> folders = search_path();
  folders.insert(folders.end(), also.begin(), also.end());
  for (const Path& folder : folders) {
    if (is_program(folder / name)) return absolute(folder / name);
  }
  return std::nullopt;
}

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace poolchaos
