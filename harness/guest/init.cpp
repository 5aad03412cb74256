#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <set>
#include <sstream>
#include <vector>

#include "harness/guest/brake.hpp"
#include "harness/guest/changes.hpp"
#include "harness/guest/checkpoint.hpp"
#include "harness/guest/system.hpp"
#include "harness/job/guest_contract.hpp"

namespace poolchaos::guest {
namespace {

namespace fs = std::filesystem;

/// See guest_contract.hpp.
struct Order {
  time_t time = 0;
  uid_t user = 0;
  std::vector<gid_t> groups;
  std::string folder;
  std::string program;
  bool is_to_be_saved = false;
  std::vector<std::string> environment;
};

void write_setting(const std::string& path, const std::string& text) {
  const int file = must(::open(path.c_str(), O_WRONLY | O_CLOEXEC), "open " + path);
  must(::write(file, text.data(), text.size()), "write " + path);
  ::close(file);
}

void load_modules() {
  for (const fs::path& module :
       std::set<fs::path>(fs::directory_iterator(fs::path("/") / kGuestModules), {})) {
    const int file = must(::open(module.c_str(), O_RDONLY | O_CLOEXEC), "open " + module.string());
    must(::syscall(SYS_finit_module, file, "", 0), "load the module " + module.filename().string());
    ::close(file);
    fs::remove(module);
  }
}

/// The port appears, and connects, a moment after its driver loads. Each try takes far longer than it sleeps,
/// so the time limit that counts is the host's.
int open_port() {
  while (true) {
    for (const auto& device : fs::directory_iterator("/dev")) {
      if (!device.path().filename().string().starts_with("vport")) continue;
      const int port = ::open(device.path().c_str(), O_RDWR | O_CLOEXEC);
      if (port >= 0) return port;
    }
    ::usleep(1000);
  }
}

/// Takes no more than that: what follows is for the lab.
std::string read_exactly(int port, size_t size) {
  std::string bytes(size, '\0');
  for (size_t have = 0; have < size;) have += must(::read(port, &bytes[have], size - have), "read the order");
  return bytes;
}

Order read_order(int port) {
  std::string size;
  while (!size.ends_with('\n')) size += read_exactly(port, 1);
  std::istringstream text(read_exactly(port, std::stoul(size)));
  std::vector<std::string> fields;
  for (std::string field; std::getline(text, field, '\0');) fields.push_back(field);
  std::istringstream groups(fields.at(2));
  return {std::stol(fields.at(0)),
          static_cast<uid_t>(std::stoul(fields.at(1))),
          {std::istream_iterator<gid_t>(groups), {}},
          fields.at(3),
          fields.at(4),
          fields.at(5) == "1",
          {fields.begin() + 6, fields.end()}};
}

/// The host's files become the root. What the guest writes goes to its memory.
void enter_host_files() {
  // With these two off, whatever has changed is whole in the upper folder.
  mount_at("/new", "overlay", "overlay",
           "lowerdir=/host,upperdir=/changes/files,workdir=/changes/work,redirect_dir=off,metacopy=off");
  for (const std::string folder : {"/proc", "/sys", "/dev"}) {
    must(::mount(folder.c_str(), ("/new" + folder).c_str(), nullptr, MS_BIND, nullptr), "mount " + folder);
  }
  must(::chdir("/new"), "enter the host's files");
  must(::mount(".", "/", nullptr, MS_MOVE, nullptr), "enter the host's files");
  must(::chroot("."), "enter the host's files");
}

/// The lab runs as the same user, and in the same kinds of namespace, as it would on the host.
pid_t start_lab(Order& order, int port, int host_waits, int checkpoint) {
  constexpr int kNamespaces =
      CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS;
  const rlimit descriptors{65536, 65536};
  must(::setrlimit(RLIMIT_NOFILE, &descriptors), "raise the limit on descriptors");
  must(::fchown(STDERR_FILENO, order.user, order.groups.at(0)), "give the user the console");
  must(::setgroups(order.groups.size(), order.groups.data()), "take the user's groups");
  must(::setgid(order.groups.at(0)), "take the user's group");
  // Only this process can become root again: the lab loses that when it runs its program.
  must(::setresuid(order.user, order.user, 0), "become the user");
  ::prctl(PR_SET_DUMPABLE, 1);
  const long child = must(::syscall(SYS_clone, kNamespaces | SIGCHLD, nullptr, nullptr, nullptr, nullptr),
                          "make namespaces");
  if (child != 0) return static_cast<pid_t>(child);
  write_setting("/proc/self/setgroups", "deny");
  write_setting("/proc/self/uid_map", "0 " + std::to_string(order.user) + " 1");
  write_setting("/proc/self/gid_map", "0 " + std::to_string(order.groups.at(0)) + " 1");
  if (::chdir(order.folder.c_str()) != 0) std::cerr << "cannot enter " << order.folder << "\n";
  const std::array out_of_the_way{::fcntl(port, F_DUPFD_CLOEXEC, 32),
                                  ::fcntl(host_waits, F_DUPFD_CLOEXEC, 32),
                                  ::fcntl(checkpoint, F_DUPFD_CLOEXEC, 32)};
  ::dup2(out_of_the_way[0], kLabChannel);
  ::dup2(out_of_the_way[1], kHostWaits);
  if (checkpoint >= 0) ::dup2(out_of_the_way[2], kCheckpoint);
  // A process that is woken then waits its turn. Each switch between processes empties QEMU's caches.
  const sched_param none{};
  must(::sched_setscheduler(0, SCHED_BATCH, &none), "choose the lab's scheduling");
  std::vector<char*> variables(order.environment.size() + 1);
  for (size_t i = 0; i < order.environment.size(); ++i) variables[i] = order.environment[i].data();
  return must(::execle(order.program.c_str(), order.program.c_str(), "lab", nullptr, variables.data()),
              "run " + order.program);
}

void prepare_machine() {
  mount_at("/proc", "proc", "proc");
  mount_at("/sys", "sysfs", "sysfs");
  mount_at("/dev", "devtmpfs", "devtmpfs");
  mount_at("/sys/kernel/tracing", "tracefs", "tracefs");
  mount_at("/changes", "tmpfs", "tmpfs");
  for (const char* folder : {"/changes/files", "/changes/work", "/dev/shm"}) fs::create_directories(folder);
  fs::create_symlink("/proc/self/fd", "/dev/fd");
  fs::create_symlink("fd/0", "/dev/stdin");
  fs::create_symlink("fd/1", "/dev/stdout");
  fs::create_symlink("fd/2", "/dev/stderr");
  load_modules();
  // Settings that some kernels lack. The first two allow the lab's namespaces; the others stop periodic work.
  for (const auto& [name, value] : {std::pair{"kernel/unprivileged_userns_clone", "1"},
                                    {"kernel/apparmor_restrict_unprivileged_userns", "0"},
                                    {"kernel/hung_task_timeout_secs", "0"},
                                    {"net/ipv4/neigh/default/interval_probe_time_ms", "86400000"},
                                    {"net/ipv6/neigh/default/interval_probe_time_ms", "86400000"},
                                    {"vm/stat_interval", "3600"},
                                    {"vm/dirty_writeback_centisecs", "0"},
                                    {"vm/compaction_proactiveness", "0"}}) {
    std::ofstream(std::string("/proc/sys/") + name) << value;
  }
}

void run() {
  prepare_machine();
  std::array<int, 2> host_waits{};
  must(::pipe2(host_waits.data(), O_CLOEXEC | O_NONBLOCK), "make a pipe");
  start_brake(host_waits[1]);
  const int port = open_port();
  must(::write(port, kGuestReady.data(), kGuestReady.size()), "tell the host");

  Order order = read_order(port);
  const timespec time{order.time, 0};
  must(::clock_settime(CLOCK_REALTIME, &time), "set the clock");
  const int checkpoint = order.is_to_be_saved ? mount_savable_host_files("/host", port) : -1;
  if (checkpoint < 0) mount_host_files("/host");
  const int changes = must(::open("/changes/files", O_PATH | O_CLOEXEC), "open the guest's own files");
  enter_host_files();
  const pid_t lab = start_lab(order, port, host_waits[0], checkpoint);
  int status = 0;
  if (::wait(&status) != lab)
    throw std::runtime_error("the brake on the clock, or the server of files, stopped");
  if (WIFSIGNALED(status))
    throw std::runtime_error("the lab was killed by signal " + std::to_string(WTERMSIG(status)));
  if (WEXITSTATUS(status) == kSendChanges) {
    must(::seteuid(0), "become root again");
    must(::fchdir(changes), "enter the guest's own files");
    send_changes(".", port);
  } else if (status != 0) {
    throw std::runtime_error("the lab exited with status " + std::to_string(WEXITSTATUS(status)));
  }
  ::pause();  // The host ends the machine once it has all the output.
}

}  // namespace
}  // namespace poolchaos::guest

int main() {
  // Anywhere but in a fresh machine, this program would do harm.
  if (::getpid() != 1 || ::access("/proc/self", F_OK) == 0) {
    std::cerr
        << "poolchaos-guest is the first process of the warp clock's machine; only poolchaos starts it\n";
    return 2;
  }
  try {
    poolchaos::guest::run();
  } catch (const std::exception& problem) {
    std::cerr << "poolchaos-guest: " << problem.what() << "\n";
  }
  ::tcdrain(STDERR_FILENO);
  return 1;  // The kernel panics, and QEMU exits.
}
