#include "harness/host/machines/warp/modules.hpp"

#include <libkmod.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "harness/base/error.hpp"
#include "harness/base/owned.hpp"

namespace poolchaos {

// libcrc32c needs crc32c_generic without saying so.
const Names kGuestModuleNames{"crc32c_generic",
                              "virtio_pci",
                              "virtio_console",
                              "9pnet_virtio",
                              "9p",
                              "overlay",
                              "fuse",
                              "af_packet",
                              "veth",
                              "sch_htb",
                              "sch_netem",
                              "tcp_diag",
                              "tcp_cubic",
                              "nf_tables",
                              "nft_counter",
                              "nft_ct",
                              "nft_log",
                              "nft_nat",
                              "nft_chain_nat",
                              "nft_reject_ipv4",
                              "nft_reject_inet",
                              "cls_u32",
                              "nfnetlink_log",
                              "nf_conntrack_netlink"};

namespace {

std::string module_name(std::string text) {
  std::replace(text.begin(), text.end(), '-', '_');
  return text.substr(0, text.find('.'));
}

Names dependencies_of(const Path& file) {
  const char* no_configuration = nullptr;
  const Owned<kmod_ctx> context(kmod_new(nullptr, &no_configuration),
                                [](kmod_ctx* each) { kmod_unref(each); });
  kmod_module* opened = nullptr;
  kmod_module_new_from_path(context.get(), file.c_str(), &opened);
  const Owned<kmod_module> module(opened, [](kmod_module* each) { kmod_module_unref(each); });
  kmod_list* list = nullptr;
  if (!module || kmod_module_get_info(module.get(), &list) < 0)
    throw Error("{} is not a kernel module", file.string());
  const Owned<kmod_list> information(list, kmod_module_info_free_list);
  Names names;
  for (kmod_list* item = list; item != nullptr; item = kmod_list_next(list, item)) {
    if (std::string_view(kmod_module_info_get_key(item)) != "depends") continue;
    std::istringstream value(kmod_module_info_get_value(item));
    for (std::string name; std::getline(value, name, ',');) names.push_back(module_name(name));
  }
  return names;
}

void add_module(const std::string& name, std::map<std::string, Path>& unused, std::vector<Path>& order) {
  const auto file = unused.extract(name);
  if (!file) return;
  for (const std::string& needed : dependencies_of(file.mapped())) add_module(needed, unused, order);
  order.push_back(file.mapped());
}

}  // namespace

std::vector<Path> modules_to_load(const Path& folder) {
  if (folder.empty()) return {};
  std::map<std::string, Path> unused;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    const Path& file = entry.path();
    if (file.extension() == ".ko" || file.stem().extension() == ".ko")
      unused[module_name(file.filename())] = file;
  }
  std::vector<Path> order;
  for (const std::string& name : kGuestModuleNames) add_module(name, unused, order);
  return order;
}

}  // namespace poolchaos
