#include "harness/subjects/stacks/socket_owner.hpp"

#include <poll.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "harness/base/error.hpp"
#include "harness/base/pattern.hpp"
#include "harness/os/files.hpp"

namespace poolchaos {
namespace {

Path folder_of_process(pid_t process) {
  return Path("/proc") / std::to_string(process);
}

/// Empty once the process or the thread has ended.
std::string read_if_alive(const Path& file, size_t enough = SIZE_MAX) {
  try {
    return read_file(file, enough);
  } catch (const Error&) {
    return "";
  }
}

std::vector<int> numbers_in(const Path& folder) {
  std::vector<int> numbers;
  std::error_code gone;
  for (std::filesystem::directory_iterator each(folder, gone), end; each != end; each.increment(gone)) {
    const std::string name = each->path().filename();
    if (name.find_first_not_of("0123456789") == std::string::npos) numbers.push_back(std::stoi(name));
  }
  return numbers;
}

/// By what a descriptor's link says, the local port.
std::map<std::string, uint16_t> sockets_beside(pid_t process) {
  static const Pattern kRow(R"((?m)^ *\d+: \w+:(\w{4}) \w+:\w{4} (?:\S+ +){6}(\d+))");
  std::map<std::string, uint16_t> sockets;
  for (const char* table : {"net/tcp", "net/tcp6"}) {
    for (const Match& row : kRow.find_all(read_if_alive(folder_of_process(process) / table)))
      sockets["socket:[" + row[2] + "]"] = std::stoi(row[1], nullptr, 16);
  }
  return sockets;
}

Runtime runtime_of(pid_t process) {
  static const Pattern kPython(R"(/(lib)?python\d[\w.]*\n)");
  const std::string maps = read_if_alive(folder_of_process(process) / "maps");
  if (maps.find("/libjvm.so") != std::string::npos) return Runtime::jvm;
  if (kPython.is_in(maps)) return Runtime::python;
  // Go's linker puts the note with its build id into the first page.
  const std::string_view go_note("\4\0\0\0Go\0\0", 8);
  return read_if_alive(folder_of_process(process) / "exe", 4096).find(go_note) != std::string::npos
             ? Runtime::go
             : Runtime::unknown;
}

/// None unless the thread waits for just one. An event loop waits for many, and its stack belongs to none.
std::optional<int> awaited_descriptor(pid_t process, int thread) {
  static const Pattern kCall(R"(^(\d+) 0x(\w+) 0x(\w+))");
  static const Pattern kWatched(R"(tfd: +(\d+))");
  static const std::set<long> kOnADescriptor{SYS_read,   SYS_readv,  SYS_recvfrom, SYS_recvmsg, SYS_write,
                                             SYS_writev, SYS_sendto, SYS_sendmsg,  SYS_connect};
#ifdef SYS_poll
  // A poll that a signal has broken into goes on under the last of these.
  static const std::set<long> kPolls{SYS_ppoll, SYS_poll, SYS_restart_syscall};
  static const std::set<long> kEpolls{SYS_epoll_pwait, SYS_epoll_wait};
#else
  static const std::set<long> kPolls{SYS_ppoll};
  static const std::set<long> kEpolls{SYS_epoll_pwait};
#endif
  const Path folder = folder_of_process(process);
  const Match call = kCall.find(read_if_alive(folder / "task" / std::to_string(thread) / "syscall"));
  if (!call) return std::nullopt;
  const long number = std::stol(call[1]);
  const uintptr_t first = std::stoul(call[2], nullptr, 16);
  if (kOnADescriptor.contains(number)) return static_cast<int>(first);
  if (kEpolls.contains(number)) {
    const auto watched = kWatched.find_all(read_if_alive(folder / "fdinfo" / std::to_string(first)));
    return watched.size() == 1 ? std::optional(std::stoi(watched.front()[1])) : std::nullopt;
  }
  if (!kPolls.contains(number) || call[3] != "1") return std::nullopt;
  pollfd polled{};
  const iovec ours{&polled, sizeof polled};
  const iovec theirs{reinterpret_cast<void*>(first), sizeof polled};  // NOLINT(performance-no-int-to-ptr)
  return ::process_vm_readv(process, &ours, 1, &theirs, 1, 0) > 0 ? std::optional(polled.fd) : std::nullopt;
}

}  // namespace

std::optional<SocketOwner> find_socket_owner(pid_t neighbour, const std::vector<uint16_t>& ports) {
  const auto sockets = sockets_beside(neighbour);
  for (const pid_t process : numbers_in("/proc")) {
    std::map<int, uint16_t> own;
    for (const int descriptor : numbers_in(folder_of_process(process) / "fd")) {
      std::error_code gone;
      const auto socket =
          sockets.find(read_symlink(folder_of_process(process) / "fd" / std::to_string(descriptor), gone));
      if (socket != sockets.end() && std::ranges::count(ports, socket->second) > 0)
        own[descriptor] = socket->second;
    }
    if (std::ranges::count(own | std::views::values, ports.front()) == 0) continue;
    SocketOwner owner{process, runtime_of(process)};
    for (const int thread : numbers_in(folder_of_process(process) / "task")) {
      if (const auto descriptor = awaited_descriptor(process, thread);
          descriptor && own.contains(*descriptor))
        owner.blocked[thread] = own.at(*descriptor);
    }
    return owner;
  }
  return std::nullopt;
}

bool handles_signal(pid_t process, int signal) {
  static const Pattern kCaught(R"(SigCgt:\s*(\w+))");
  const std::string status = read_if_alive(folder_of_process(process) / "status");
  const Match caught = kCaught.find(status);
  return caught && status.find("(zombie)") == std::string::npos &&
         (std::stoull(caught[1], nullptr, 16) >> (signal - 1)) % 2 == 1;
}

}  // namespace poolchaos
