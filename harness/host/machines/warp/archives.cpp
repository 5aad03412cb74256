#include "harness/host/machines/warp/archives.hpp"

#include <archive_entry.h>

#include <array>

#include "harness/base/error.hpp"
#include "harness/base/owned.hpp"

namespace poolchaos {
namespace {

constexpr size_t kArchiveBlock = 65536;

Owned<archive> archive_reader(int (*support_format)(archive*)) {
  Owned<archive> input(archive_read_new(), [](archive* each) { archive_read_free(each); });
  archive_read_support_filter_all(input.get());
  support_format(input.get());
  return input;
}

/// Null after the last.
archive_entry* next_member(archive* input, const Path& file) {
  archive_entry* entry = nullptr;
  return archive_checked(archive_read_next_header(input, &entry), input, file) == ARCHIVE_EOF ? nullptr
                                                                                              : entry;
}

std::string read_member(archive* input, const Path& file) {
  std::array<char, kArchiveBlock> block;
  std::string bytes;
  while (const auto size = archive_checked(archive_read_data(input, block.data(), block.size()), input, file))
    bytes.append(block.data(), size);
  return bytes;
}

void unpack_tar(const std::string& bytes, const Path& package, const Path& root) {
  const auto input = archive_reader(archive_read_support_format_tar);
  archive_checked(archive_read_open_memory(input.get(), bytes.data(), bytes.size()), input.get(), package);
  while (archive_entry* entry = next_member(input.get(), package)) {
    const Path name = Path(archive_entry_pathname(entry) ?: "").relative_path().lexically_normal();
    if (archive_entry_filetype(entry) != AE_IFREG || name.empty() || *name.begin() == "..") continue;
    make_directories((root / name).parent_path());
    write_file(root / name, read_member(input.get(), package));
  }
}

}  // namespace

la_ssize_t archive_checked(la_ssize_t result, archive* handle, const Path& file) {
  if (result < 0) throw Error("{}: {}", file.string(), archive_error_string(handle) ?: "cannot be used");
  return result;
}

std::string read_unpacked(const Path& file) {
  const auto input = archive_reader(archive_read_support_format_raw);
  archive_checked(archive_read_open_filename(input.get(), file.c_str(), kArchiveBlock), input.get(), file);
  next_member(input.get(), file);
  return read_member(input.get(), file);
}

void unpack_deb(const Path& package, const Path& root) {
  const auto input = archive_reader(archive_read_support_format_ar);
  archive_checked(archive_read_open_filename(input.get(), package.c_str(), kArchiveBlock), input.get(),
                  package);
  while (archive_entry* entry = next_member(input.get(), package)) {
    if (std::string_view(archive_entry_pathname(entry) ?: "").starts_with("data.tar"))
      return unpack_tar(read_member(input.get(), package), package, root);
  }
  throw Error("{} is not a Debian package", package.string());
}

}  // namespace poolchaos
