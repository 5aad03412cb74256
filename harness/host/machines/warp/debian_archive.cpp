#include <fcntl.h>

#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/host/machines/warp/architecture.hpp"
#include "harness/host/machines/warp/archives.hpp"
#include "harness/host/machines/warp/package_source.hpp"
#include "harness/os/digest.hpp"
#include "harness/os/installed.hpp"
#include "harness/os/process.hpp"
#include "harness/os/tools.hpp"

namespace poolchaos {
namespace {

constexpr const char* kDebianArchive = "https://deb.debian.org/debian";
constexpr const char* kDebianRelease = "trixie";

/// A signature vouches for the release file, that for the index, and that for each package.
class DebianArchive : public PackageSource {
 public:
  explicit DebianArchive(Path folder)
      : folder_(std::move(folder)),
        mirror_(environment("POOLCHAOS_DEBIAN_MIRROR").value_or(kDebianArchive)),
        curl_(require_tool({"curl", "POOLCHAOS_CURL", "curl"})),
        index_("\n" + read_index() + "\n") {}

  Names dependency_words(const std::string& package) const override {
    return split(replaced(field(package, "Depends"), ",", " "), ' ');
  }

  Path download(const std::string& package) const override {
    const std::string name = field(package, "Filename");
    if (name.empty()) throw Error("{} does not offer {}", mirror_, package);
    Path file = fetch(name);
    if (sha256_of(read_file(file)) != field(package, "SHA256"))
      throw Error("{}/{} does not have the checksum that the index gives", mirror_, name);
    return file;
  }

 private:
  /// Only the part that is signed.
  std::string read_release() const {
    const Path gpgv = require_tool({"gpgv", "POOLCHAOS_GPGV", "gpgv"});
    const Path keyring =
        absolute(Path(environment("POOLCHAOS_DEBIAN_KEYRING")
                          .value_or(data_folder() / fmt::format("keys/debian-{}.gpg", kDebianRelease))));
    const std::string name = fmt::format("dists/{}/InRelease", kDebianRelease);
    const Path signed_file = fetch(name);
    const Fd status = open_file(folder_ / "status", O_WRONLY | O_CREAT | O_TRUNC);
    std::string complaint;
    try {
      run_to_end({.arguments = {gpgv, "--homedir", folder_, "--keyring", keyring, "--status-fd", "3",
                                "--output", folder_ / "Release", signed_file},
                  .descriptors = {{3, status.get()}}},
                 1min);
    } catch (const Error& problem) {
      // It also fails for Debian's further signatures, by the keys of other releases.
      complaint = problem.what();
    }
    const Names lines = split(read_file(folder_ / "status"), '\n');
    const auto count = [&](const std::string& word) {
      return std::ranges::count_if(
          lines, [&](const std::string& line) { return line.starts_with("[GNUPG:] " + word + " "); });
    };
    if (count("GOODSIG") == 0 || count("BADSIG") > 0 || count("PLAINTEXT") != 1)
      throw Error("{}/{} has no good signature by a key in {}. {}", mirror_, name, keyring.string(),
                  complaint);
    return read_file(folder_ / "Release");
  }

  std::string read_index() const {
    const Names release = split(read_release(), '\n');
    // The same key signs the next release.
    if (!contains(release, fmt::format("Codename: {}", kDebianRelease)))
      throw Error("the release file of {} is not that of {}", mirror_, kDebianRelease);
    const std::string name = fmt::format("main/binary-{}/Packages.xz", guest_architecture().debian_name);
    const Path index = fetch(fmt::format("dists/{}/{}", kDebianRelease, name));
    const std::string digest = sha256_of(read_file(index));
    if (std::ranges::none_of(release, [&](const std::string& line) {
          return line.starts_with(" " + digest + " ") && line.ends_with(" " + name);
        }))
      throw Error("{} of {} does not have the checksum that the signed release file gives", name, mirror_);
    return read_unpacked(index);
  }

  Path fetch(const std::string& name) const {
    make_directories(folder_);
    Path file = folder_ / Path(name).filename();
    run_to_end(
        {{curl_, "--fail", "--silent", "--show-error", "--location", "--proto-redir", "=https", "--globoff",
          "--connect-timeout", "30", "--retry", "2", "--output", file, "--url", mirror_ + "/" + name}},
        10min);
    return file;
  }

  /// Empty if the index lacks the package or the field. An empty line ends a package's fields.
  std::string field(const std::string& package, const std::string& name) const {
    const size_t begin = index_.find("\nPackage: " + package + "\n");
    const std::string label = "\n" + name + ": ";
    const size_t found = index_.find(label, begin);
    if (found >= index_.find("\n\n", begin)) return "";
    const size_t value = found + label.size();
    return index_.substr(value, index_.find('\n', value) - value);
  }

  Path folder_;
  std::string mirror_;
  Path curl_;
  std::string index_;
};

}  // namespace

std::unique_ptr<PackageSource> open_debian_archive(const Path& folder) {
  return std::make_unique<DebianArchive>(folder);
}

}  // namespace poolchaos
