#include "harness/host/images.hpp"

#include <mutex>

#include "harness/base/pattern.hpp"
#include "harness/host/toolchains/toolchain.hpp"
#include "harness/os/cache.hpp"
#include "harness/os/tools.hpp"

namespace poolchaos {
namespace {

constexpr Duration kImageLimit = 30min;

/// As Docker does, it speaks plain HTTP to a registry on this machine, and to no other.
bool is_on_loopback(const std::string& image) {
  static const Pattern kLoopback(R"(^docker://(localhost|127(\.\d+){3})(:\d+)?/)");
  return kLoopback.is_in(image);
}

std::string run_skopeo(Names arguments) {
  arguments.insert(arguments.begin(), require_tool({"skopeo", "POOLCHAOS_SKOPEO", "skopeo"}));
  // A policy on signatures is obeyed where there is one. Its package brings one that accepts anything.
  if (!exists(Path("/etc/containers/policy.json")) &&
      !exists(Path(environment("HOME").value_or("")) / ".config/containers/policy.json"))
    arguments.insert(arguments.begin() + 1, "--insecure-policy");
  return run_to_end({arguments}, kImageLimit);
}

/// Or the cache could neither check nor remove them.
void open_to_owner(const Path& folder) {
  using std::filesystem::perms;
  permissions(folder, perms::owner_all, std::filesystem::perm_options::add);
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.is_symlink()) continue;
    if (entry.is_directory()) open_to_owner(entry);
    if (entry.is_regular_file()) permissions(entry, perms::owner_read, std::filesystem::perm_options::add);
  }
}

void unpack_image(const std::string& name, const Path& folder) {
  announce("unpacking the image " + printable(name));
  const std::string layout = (folder / "layout").string();
  run_skopeo({"copy", "--quiet", fmt::format("--src-tls-verify={}", !is_on_loopback(name)), name,
              "oci:" + layout + ":image"});
  run_to_end({{require_tool({"umoci", "POOLCHAOS_UMOCI", "umoci"}), "unpack", "--rootless", "--image",
               layout + ":image", folder / "bundle"}},
             kImageLimit);
  std::filesystem::remove_all(layout);
  open_to_owner(folder / "bundle");
}

InstalledImage install_image(const std::string& name) {
  // It names each layer by its digest, so a tag that has moved gives another.
  const std::string answer =
      run_skopeo({"inspect", "--config", fmt::format("--tls-verify={}", !is_on_loopback(name)), name});
  const Json config =
      member<Json>(Json::parse(answer.substr(answer.find('{'))), "config").value_or(Json::object());
  const Path bundle = cached(required_cache("an image"), "images", answer,
                             [&](const Path& folder) { unpack_image(name, folder); }) /
                      "bundle";
  // There its user has been looked up, and given a home.
  const Json process = Json::parse(read_file(bundle / "config.json")).at("process");
  InstalledImage image{.root = bundle / "rootfs",
                       .entrypoint = member<Names>(config, "Entrypoint").value_or(Names()),
                       .command = member<Names>(config, "Cmd").value_or(Names()),
                       .folder = process.value("cwd", "/"),
                       .user = process.at("user").value("uid", 0U)};
  for (const std::string& each : process.value("env", Names()))
    image.environment[each.substr(0, each.find('='))] = each.substr(each.find('=') + 1);
  return image;
}

}  // namespace

InstalledImage prepare_image(const std::string& name) {
  // All the runs of one command get the same image.
  static std::mutex one_at_a_time;
  static std::map<std::string, InstalledImage> installed;
  const std::scoped_lock lock(one_at_a_time);
  try {
    if (!installed.contains(name)) installed[name] = install_image(name);
  } catch (const Error& problem) {
    throw Error("cannot get the image {}: {}", name, problem.what());
  }
  return installed.at(name);
}

}  // namespace poolchaos
