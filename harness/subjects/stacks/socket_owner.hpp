#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

// What /proc shows of the processes behind the client's connections.
namespace poolchaos {

enum class Runtime { unknown, python, jvm, go };

struct SocketOwner {
  pid_t process = 0;
  Runtime runtime = Runtime::unknown;
  /// By thread, the local port of the one socket that it is blocked on.
  std::map<pid_t, uint16_t> blocked;
};

/// The process that has the connection from the first of those ports, in the network of process `neighbour`.
std::optional<SocketOwner> find_socket_owner(pid_t neighbour, const std::vector<uint16_t>& ports);
/// False too if it has ended.
bool handles_signal(pid_t process, int signal);

}  // namespace poolchaos
