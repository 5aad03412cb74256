#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/os/fd.hpp"

namespace poolchaos {

using Path = std::filesystem::path;

/// Opens with close-on-exec. Like all here, it throws an Error that names the path.
Fd open_file(const Path& path, int flags);
/// It stops once it has `enough` bytes.
std::string read_file(const Path& path, size_t enough = SIZE_MAX);
void write_all(int fd, std::string_view bytes, const Path& shown_as);
void write_file(const Path& path, std::string_view bytes);
/// Replaces a file in one step.
void write_whole(const Path& file, std::string_view bytes);
void make_directories(const Path& path);
/// Makes it if need be.
void require_writable_folder(const Path& path);

/// The folders on PATH.
std::vector<Path> search_path();
bool is_program(const Path& path);
/// Looks on PATH, then in `also`.
std::optional<Path> find_program(std::string_view name, const std::vector<Path>& also = {});

/// The variable's value, unless it is unset or empty.
std::optional<std::string> environment(const char* name);

}  // namespace poolchaos
