#include "harness/warp/kernel.hpp"

#include <fcntl.h>

#include <sstream>

#include "harness/base/error.hpp"
#include "harness/os/cache.hpp"
#include "harness/os/process.hpp"
#include "harness/warp/modules.hpp"

namespace poolchaos {
namespace {

constexpr std::string_view kImagePrefix = "vmlinuz-";

/// apt with package lists of its own: it needs no root, and the machine's lists may be stale or absent.
class PrivateApt {
 public:
  explicit PrivateApt(Path folder) : folder_(std::move(folder)) {
    make_directories(folder_ / "lists/partial");
    run("apt-get", {"update"});
  }

  /// Those of the package's direct dependencies that hold a kernel or its modules.
  Names kernel_parts_of(const std::string& package) const {
    std::istringstream words(run("apt-cache", {"depends", "--important", package, "apt"}));
    Names parts;
    for (std::string word; words >> word;) {
      const bool is_part = word.starts_with("linux-image-") || word.starts_with("linux-modules-") ||
                           word.starts_with("linux-binary-");
      if (is_part && word != package) parts.push_back(word);
    }
    return parts;
  }

  void unpack(const std::string& package) const {
    run("apt-get", {"download", package});
    for (const Path& file : std::vector<Path>(std::filesystem::directory_iterator(folder_), {})) {
      if (file.extension() != ".deb") continue;
      run_to_end({.arguments = {program("dpkg-deb"), "--extract", file, folder_ / "root"}}, 10min);
      remove(file);
    }
  }

 private:
  static Path program(const char* name) {
    if (const auto found = find_program(name)) return *found;
    throw Error("this machine has no {}", name);
  }

  std::string run(const char* name, const Names& arguments) const {
    Command command{
        .arguments = {program(name), "-q", "-o", "Dir::State::Lists=" + (folder_ / "lists").string(), "-o",
                      "Dir::Cache=" + folder_.string(), "-o", "Acquire::Languages=none", "-o",
                      "APT::Sandbox::User=root"},
        .environment = {{"LC_ALL", "C"}},
        .folder = folder_};
    command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
    return run_to_end(command, 10min);
  }

  Path folder_;
};

/// Leaves the image, and only the modules that the guest loads.
void fetch_stock_kernel(const Path& entry) {
  const Path work = entry / "apt";
  const PrivateApt apt(work);
  Names packages = apt.kernel_parts_of("linux-image-amd64");
  if (packages.empty()) packages = apt.kernel_parts_of("linux-image-generic");
  if (packages.empty()) throw Error("apt offers neither linux-image-amd64 nor linux-image-generic");
  for (size_t i = 0; i < packages.size(); ++i) {
    apt.unpack(packages[i]);
    for (const std::string& part : apt.kernel_parts_of(packages[i])) {
      if (!contains(packages, part)) packages.push_back(part);
    }
  }
  for (const auto& file : std::filesystem::directory_iterator(work / "root/boot")) {
    if (file.path().filename().string().starts_with(kImagePrefix)) copy(file.path(), entry / "vmlinuz");
  }
  if (!exists(entry / "vmlinuz")) throw Error("{} holds no kernel image", join(packages));
  make_directories(entry / "modules");
  for (const Path& module : modules_to_load(work / "root"))
    rename(module, entry / "modules" / module.filename());
  remove_all(work);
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
  const Path entry = cached(cache, "kernel", join(kGuestModuleNames), [&](const Path& folder) {
    announce(fmt::format("fetching the distribution's kernel with apt into {}, once (about 80 MB)",
                         cache.string()));
    try {
      fetch_stock_kernel(folder);
    } catch (const std::exception& problem) {
      throw Error("cannot fetch a kernel for the warp clock; name one with --kernel. {}", problem.what());
    }
  });
  return {entry / "vmlinuz", entry / "modules"};
}

}  // namespace poolchaos
