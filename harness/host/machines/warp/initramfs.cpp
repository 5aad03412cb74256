#include <archive.h>
#include <archive_entry.h>

#include "harness/base/error.hpp"
#include "harness/base/owned.hpp"
#include "harness/host/machines/warp/archives.hpp"
#include "harness/host/machines/warp/modules.hpp"
#include "harness/job/guest_contract.hpp"

namespace poolchaos {

void write_initramfs(const Path& file, const Path& init, const std::vector<Path>& modules) {
  const Owned<archive> output(archive_write_new(), [](archive* each) { archive_write_free(each); });
  archive_write_set_format_cpio_newc(output.get());
  archive_checked(archive_write_open_filename(output.get(), file.c_str()), output.get(), file);
  const auto add = [&](const std::string& name, mode_t type, const std::string& bytes) {
    const Owned<archive_entry> entry(archive_entry_new(), archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), type | 0755);
    archive_entry_set_size(entry.get(), std::ssize(bytes));
    archive_checked(archive_write_header(output.get(), entry.get()), output.get(), file);
    archive_checked(archive_write_data(output.get(), bytes.data(), bytes.size()), output.get(), file);
  };
  add("init", AE_IFREG, read_file(init));
  add(kGuestModules, AE_IFDIR, "");
  for (size_t i = 0; i < modules.size(); ++i) {
    add(fmt::format("{}/{:03}-{}", kGuestModules, i, modules[i].filename().string()), AE_IFREG,
        read_unpacked(modules[i]));
  }
  archive_checked(archive_write_close(output.get()), output.get(), file);
}

}  // namespace poolchaos
