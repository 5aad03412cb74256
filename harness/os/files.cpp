#include "harness/os/files.hpp"

#include <fcntl.h>

#include <array>
#include <cstdlib>
#include <sstream>

#include "harness/base/error.hpp"

namespace poolchaos {

Fd open_file(const Path& path, int flags) {
  const std::string attempt = ((flags & O_ACCMODE) == O_RDONLY ? "read " : "write ") + path.string();
  return Fd(checked(::open(path.c_str(), flags | O_CLOEXEC, 0666), attempt));
}

std::string read_file(const Path& path) {
  const Fd file = open_file(path, O_RDONLY);
  const std::string attempt = "read " + path.string();
  std::string bytes;
  std::array<char, 65536> block;
  while (const ssize_t size = checked(::read(file.get(), block.data(), block.size()), attempt)) {
    bytes.append(block.data(), size);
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

void make_directories(const Path& path) {
  std::error_code problem;
  std::filesystem::create_directories(path, problem);
  if (problem) throw Error("cannot make the folder {}: {}", path.string(), problem.message());
}

std::optional<Path> find_program(std::string_view name, const std::vector<Path>& also) {
  std::vector<Path> folders;
  std::istringstream search_path(environment("PATH").value_or("/usr/bin:/bin"));
  for (std::string folder; std::getline(search_path, folder, ':');) folders.emplace_back(folder);
  folders.insert(folders.end(), also.begin(), also.end());
  for (const Path& folder : folders) {
    const Path program = folder / name;
    if (::access(program.c_str(), X_OK) == 0 && !is_directory(program)) return absolute(program);
  }
  return std::nullopt;
}

Path own_executable() {
  return std::filesystem::read_symlink("/proc/self/exe");
}

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace poolchaos
