#include "harness/lab/network/mounts.hpp"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/syscall.h>

#include "harness/base/error.hpp"
#include "harness/lab/network/address.hpp"
#include "harness/os/process.hpp"
#include "harness/scenario/engines.hpp"

namespace poolchaos {
namespace {

/// Covers /etc/NAME itself, even if it is a link to somewhere that does not exist.
void cover_in_etc(const std::string& name, std::string_view content) {
  const Path source = kScratch / name;
  const Path target = "/etc/" + name;
  write_file(source, content);
  const std::string attempt = "put the lab's own file over " + target.string();
  // glibc has these calls and their flags only from 2.36, where the kernel's header clashes with its own.
  constexpr int kOpenTreeClone = 1;
  constexpr int kMoveFromEmptyPath = 4;
  const Fd copy(static_cast<int>(
      checked(::syscall(SYS_open_tree, AT_FDCWD, source.c_str(), kOpenTreeClone | O_CLOEXEC), attempt)));
  checked(::syscall(SYS_move_mount, copy.get(), "", AT_FDCWD, target.c_str(), kMoveFromEmptyPath), attempt);
}

void mount_memory(const Path& where) {
  checked(::mount("tmpfs", where.c_str(), "tmpfs", MS_NOSUID | MS_NODEV, nullptr), "mount " + where.string());
}

/// From 11.4, MariaDB's own clients refuse a server without TLS unless an option says otherwise.
void offer_mariadb_options() {
  if (environment("MARIADB_HOME") || environment("MYSQL_HOME")) return;
  write_file(kScratch / "my.cnf", "[client-mariadb]\nloose-disable-ssl-verify-server-cert\n");
  checked(::setenv("MARIADB_HOME", kScratch.c_str(), 1), "set MARIADB_HOME");
}

}  // namespace

void mount_lab_files(const Names& servers) {
  // A container may allow namespaces, and yet no mounts in them.
  if (::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0 ||
      ::mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr) != 0)
    throw NamespacesRefused("cannot mount a private /proc: {}", std::strerror(errno));
  mount_memory(kScratch);
  cover_in_etc("resolv.conf", fmt::format("nameserver {}\nsearch .\n", dotted(kResolverAddress)));
  std::string hosts = "127.0.0.1 localhost poolchaos\n";
  for (size_t server = 0; server < servers.size(); ++server) {
    if (servers[server].find_first_of(" \t#") == std::string::npos)
      hosts += fmt::format("{} {}\n", dotted(server_address(server)), host_of(servers[server]));
  }
  if (std::filesystem::exists("/etc/hosts")) cover_in_etc("hosts", hosts);
  if (std::filesystem::exists("/etc/nsswitch.conf")) cover_in_etc("nsswitch.conf", "hosts: files dns\n");
  // glibc asks the host's name cache before anything else, if it can reach its socket.
  if (std::filesystem::exists("/var/run/nscd")) mount_memory("/var/run/nscd");
  const std::string_view host_name = "poolchaos";
  checked(::sethostname(host_name.data(), host_name.size()), "name the lab's host");
  // Each of these changes how a name is looked up.
  for (const char* variable : {"RES_OPTIONS", "LOCALDOMAIN", "HOSTALIASES"}) ::unsetenv(variable);
  offer_mariadb_options();
}

void give_root_the_users_home() {
  const auto home = environment("HOME");
  if (!home || home->find_first_of(":\n") != std::string::npos || !std::filesystem::exists("/etc/passwd"))
    return;
  // The first entry wins.
  cover_in_etc("passwd", fmt::format("root:x:0:0:root:{}:/bin/sh\n{}", *home, read_file("/etc/passwd")));
}

}  // namespace poolchaos
