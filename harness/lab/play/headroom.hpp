#pragma once

#include <sys/types.h>

#include "harness/os/files.hpp"

namespace poolchaos {

/// Ends a run before its calls and connections, which are a thread each, use up the machine.
class Headroom {
 public:
  static constexpr size_t kMostCallsUnderWay = 10'000;

  /// It must be made while /proc is still the machine's. `process_ids` is the machine's pid_max.
  explicit Headroom(long long process_ids);

  /// Throws EarlyEnd at a limit. It is cheap until the numbers have grown.
  void look(size_t calls_under_way, size_t connections, pid_t caller);

 private:
  struct Limit {
    std::string name;
    long long most = 0;
    long long used = 0;
  };

  std::vector<Limit> limits() const;
  long long users_threads() const;

  Fd processes_;
  long long process_ids_;
  size_t next_look_;
};

}  // namespace poolchaos
