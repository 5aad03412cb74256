#include <fmt/format.h>
#include <openssl/sha.h>
#include <strings.h>

#include <array>

#include "harness/host/toolchains/maven.hpp"

namespace poolchaos {
namespace {

bool matches_checksum(const Path& artifact, const Path& checksum) {
  const std::string bytes = read_file(artifact);
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  ::SHA1(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  // Some checksum files name the artifact too.
  return ::strcasestr(read_file(checksum).c_str(), fmt::format("{:02x}", fmt::join(digest, "")).c_str()) !=
         nullptr;
}

}  // namespace

void remove_damaged_artifacts(const Path& repository) {
  // Another Maven may be moving files into place.
  std::error_code gone;
  std::vector<Path> checksums;
  for (std::filesystem::recursive_directory_iterator file(repository, gone), end; file != end;
       file.increment(gone)) {
    if (file->path().extension() == ".sha1") checksums.push_back(file->path());
  }
  for (const Path& checksum : checksums) {
    const Path artifact = Path(checksum).replace_extension();
    if (!exists(artifact) || matches_checksum(artifact, checksum)) continue;
    remove(artifact, gone);
    remove(checksum, gone);
  }
}

}  // namespace poolchaos
