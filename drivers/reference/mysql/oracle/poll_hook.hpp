// Takes over the waits of Oracle's libmysqlclient, which has no callback for them. With its timeouts set, the
// library never blocks on a socket except in ppoll(), so the program defines that function itself.
#pragma once

#include <functional>

namespace poolchaos::reference {

// While it exists, this thread's ppoll() on a single descriptor calls `wait` instead, whatever its timeout.
// False from `wait` looks like that timeout expiring. Inside `wait`, ppoll() is the system's again.
class PollHook {
 public:
  using Wait = std::function<bool(int descriptor, bool writing)>;

  explicit PollHook(Wait wait);
  ~PollHook();
  PollHook(const PollHook&) = delete;
  PollHook& operator=(const PollHook&) = delete;

 private:
  Wait wait_;
};

}  // namespace poolchaos::reference
