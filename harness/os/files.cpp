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

Path require_program(const char* variable, const std::string& name, const std::vector<Path>& also,
                     std::string_view how_to_install) {
  if (const auto named = environment(variable)) {
    if (::access(named->c_str(), X_OK) != 0)
      throw Error("{} names {}, which is not a program", variable, *named);
    return std::filesystem::absolute(*named);
  }
  if (const auto found = find_program(name, also)) return *found;
  throw Error("cannot find {}; {}, or name it in {}", name, how_to_install, variable);
}

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace poolchaos
