#include "harness/host/machines/warp/kernel.hpp"

#include <fcntl.h>

#include "harness/base/error.hpp"
#include "harness/host/machines/warp/architecture.hpp"
#include "harness/host/machines/warp/archives.hpp"
#include "harness/host/machines/warp/modules.hpp"
#include "harness/host/machines/warp/package_source.hpp"
#include "harness/os/cache.hpp"

namespace poolchaos {
namespace {

constexpr std::string_view kImagePrefix = "vmlinuz-";

/// Those of the package's direct dependencies that hold a kernel or its modules.
Names kernel_parts_of(const PackageSource& source, const std::string& package) {
  Names parts;
  for (const std::string& word : source.dependency_words(package)) {
    if (word == package) continue;
    if (word.starts_with("linux-image-") || word.starts_with("linux-modules-") ||
        word.starts_with("linux-binary-"))
      parts.push_back(word);
  }
  return parts;
}

/// Leaves in `entry` the image, and only the modules that the guest loads.
void fetch_kernel(const PackageSource& source, const Path& root, const Path& entry) {
  const std::string debians = "linux-image-" + guest_architecture().debian_name;
  Names packages = kernel_parts_of(source, debians);
  if (packages.empty()) packages = kernel_parts_of(source, "linux-image-generic");
  if (packages.empty()) throw Error("it offers neither {} nor linux-image-generic", debians);
  for (size_t i = 0; i < packages.size(); ++i) {
    unpack_deb(source.download(packages[i]), root);
    for (const std::string& part : kernel_parts_of(source, packages[i])) {
      if (!contains(packages, part)) packages.push_back(part);
    }
  }
  std::error_code none;
  for (const auto& file : std::filesystem::directory_iterator(root / "boot", none)) {
    if (file.path().filename().string().starts_with(kImagePrefix)) copy(file.path(), entry / "vmlinuz");
  }
  if (!exists(entry / "vmlinuz")) throw Error("{} holds no kernel image", join(packages));
  make_directories(entry / "modules");
  for (const Path& module : modules_to_load(root)) rename(module, entry / "modules" / module.filename());
}

void fetch_stock_kernel(const Path& entry) {
  const Path work = entry / "packages";
  Names problems;
  for (const auto& [name, open] :
       {std::pair{"apt", &open_private_apt}, {"Debian's archive", &open_debian_archive}}) {
    try {
      fetch_kernel(*open(work), work / "root", entry);
      remove_all(work);
      return;
    } catch (const std::exception& problem) {
      problems.push_back(fmt::format("From {}: {}", name, problem.what()));
    }
    for (const Path& left : {work, entry / "vmlinuz", entry / "modules"}) remove_all(left);
  }
  throw Error("cannot fetch a kernel for the warp clock; name one with --kernel.\n{}", join(problems, "\n"));
}

}  // namespace

Kernel own_kernel(const Path& image, const std::optional<Path>& modules) {
  open_file(image, O_RDONLY);
  if (is_directory(image))
    throw Error("--kernel: {} is a folder; name the image, such as boot/vmlinuz-6.1.0", image.string());
  Kernel kernel{canonical(image)};
  if (modules) {
    if (!is_directory(*modules)) throw Error("--modules: {} is not a folder", modules->string());
    kernel.modules = canonical(*modules);
    return kernel;
  }
  const std::string name = kernel.image.filename();
  if (!name.starts_with(kImagePrefix)) return kernel;
  for (const char* folder : {"lib/modules", "usr/lib/modules"}) {
    const Path beside = kernel.image.parent_path().parent_path() / folder / name.substr(kImagePrefix.size());
    if (is_directory(beside)) kernel.modules = beside;
  }
  return kernel;
}

Kernel stock_kernel(const Path& cache) {
  const std::string inputs = join(kGuestModuleNames) + guest_architecture().debian_name;
  const Path entry = cached(cache, "kernel", inputs, [&](const Path& folder) {
    announce(fmt::format("fetching a stock kernel into {}, once (about 100 MB)", cache.string()));
    fetch_stock_kernel(folder);
  });
  return {entry / "vmlinuz", entry / "modules"};
}

}  // namespace poolchaos
