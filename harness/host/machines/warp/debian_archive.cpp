#include <openssl/sha.h>

#include <array>

#include "harness/base/error.hpp"
#include "harness/host/machines/warp/architecture.hpp"
#include "harness/host/machines/warp/archives.hpp"
#include "harness/host/machines/warp/package_source.hpp"
#include "harness/os/process.hpp"
#include "harness/os/tools.hpp"

namespace poolchaos {
namespace {

/// The index's signature is not checked, so it is TLS that vouches for it.
constexpr const char* kDebianArchive = "https://deb.debian.org/debian";
constexpr const char* kDebianRelease = "trixie";

std::string sha256_of(const std::string& bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  std::string text;
  for (const unsigned byte : digest) text += fmt::format("{:02x}", byte);
  return text;
}

class DebianArchive : public PackageSource {
 public:
  explicit DebianArchive(Path folder)
      : folder_(std::move(folder)),
        mirror_(environment("POOLCHAOS_DEBIAN_MIRROR").value_or(kDebianArchive)),
        curl_(require_tool({"curl", "POOLCHAOS_CURL", "curl"})),
        index_("\n" +
               read_unpacked(fetch(fmt::format("dists/{}/main/binary-{}/Packages.xz", kDebianRelease,
                                               guest_architecture().debian_name))) +
               "\n") {}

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
