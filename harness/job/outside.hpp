#pragma once

#include <sys/socket.h>

#include <thread>

#include "harness/os/fd.hpp"
#include "harness/scenario/scenario.hpp"

namespace poolchaos {

/// Where a lab finds the other end of Outside::lab_end().
inline constexpr int kOutsideChannel = 5;

/// A lab's only way to its external servers. It runs beside the supervisor, opens connections to them and to
/// nothing else, and passes the sockets in.
class Outside {
 public:
  /// Throws if one of them cannot be reached.
  explicit Outside(const Scenario& scenario);
  Outside(const Outside&) = delete;
  ~Outside();

  int lab_end() const { return theirs_.get(); }

  /// In the lab: a socket whose connection to that server is under way.
  static Fd dial(size_t server);

 private:
  void serve() const;

  /// By position in the scenario.
  std::map<size_t, sockaddr_storage> addresses_;
  Fd ours_;
  Fd theirs_;
  std::jthread thread_;
};

}  // namespace poolchaos
