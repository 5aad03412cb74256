#include "harness/warp/initramfs.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <array>

#include "harness/base/error.hpp"
#include "harness/guest/contract.hpp"
#include "harness/lab/netlink.hpp"

namespace poolchaos {
namespace {

la_ssize_t archive_checked(la_ssize_t result, const Owned<archive>& handle, const Path& file) {
  if (result < 0)
    throw Error("{}: {}", file.string(), archive_error_string(handle.get()) ?: "cannot be used");
  return result;
}

/// A file's bytes, however it is compressed.
std::string read_unpacked(const Path& file) {
  const Owned<archive> input(archive_read_new(), [](archive* each) { archive_read_free(each); });
  archive_read_support_filter_all(input.get());
  archive_read_support_format_raw(input.get());
  std::array<char, 65536> block;
  archive_checked(archive_read_open_filename(input.get(), file.c_str(), block.size()), input, file);
  archive_entry* entry = nullptr;
  archive_checked(archive_read_next_header(input.get(), &entry), input, file);
  std::string bytes;
  while (const auto size =
             archive_checked(archive_read_data(input.get(), block.data(), block.size()), input, file)) {
    bytes.append(block.data(), size);
  }
  return bytes;
}

}  // namespace

void write_initramfs(const Path& file, const Path& init, const std::vector<Path>& modules) {
  const Owned<archive> output(archive_write_new(), [](archive* each) { archive_write_free(each); });
  archive_write_set_format_cpio_newc(output.get());
  archive_checked(archive_write_open_filename(output.get(), file.c_str()), output, file);
  const auto add = [&](const std::string& name, mode_t type, const std::string& bytes) {
    const Owned<archive_entry> entry(archive_entry_new(), archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), type | 0755);
    archive_entry_set_size(entry.get(), std::ssize(bytes));
    archive_checked(archive_write_header(output.get(), entry.get()), output, file);
    archive_checked(archive_write_data(output.get(), bytes.data(), bytes.size()), output, file);
  };
  add("init", AE_IFREG, read_file(init));
  add(kGuestModules, AE_IFDIR, "");
  for (size_t i = 0; i < modules.size(); ++i) {
    add(fmt::format("{}/{:03}-{}", kGuestModules, i, modules[i].filename().string()), AE_IFREG,
        read_unpacked(modules[i]));
  }
  archive_checked(archive_write_close(output.get()), output, file);
}

}  // namespace poolchaos
