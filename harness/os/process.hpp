#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>

#include "harness/base/error.hpp"
#include "harness/base/text.hpp"
#include "harness/os/event_loop.hpp"
#include "harness/os/files.hpp"

namespace poolchaos {

/// How to start a program.
struct Command {
  /// The first is the program's path.
  Names arguments;
  /// Added to this process's own environment.
  std::map<std::string, std::string> environment;
  /// The child's number to ours. Standard input, output and error default to /dev/null; nothing else is
  /// inherited.
  std::map<int, int> descriptors;
  /// The working folder, if not ours.
  Path folder;
  /// What becomes its root folder, in which its program and `folder` lie. It then inherits no variables.
  Path root;
  /// A network namespace to join, or -1.
  int network = -1;
  /// CLONE_NEW* flags.
  int new_namespaces = 0;
  /// With CLONE_NEWUSER, who our user is inside.
  uid_t user = 0;
  /// Whether its standard input becomes its controlling terminal.
  bool takes_terminal = false;
  /// Whether it stays in our session and process group, where sudo can ask for a password.
  bool shares_session = false;
};

/// The kernel's rules, and no shortage, kept a process from its new namespaces.
class NamespacesRefused : public Error {
 public:
  using Error::Error;
};

/// A child, as a rule in a session of its own. It and its process group are killed when this object goes, and
/// the kernel kills it if the thread that started it dies.
class Process {
 public:
  /// `on_exit` runs in the loop with words such as "exited with status 1".
  Process(EventLoop& loop, const Command& command, std::function<void(const std::string&)> on_exit = nullptr);
  Process(const Process&) = delete;
  ~Process();

  pid_t id() const { return id_; }
  bool running() const { return !status_; }
  bool succeeded() const { return status_ == 0; }
  std::string describe_exit() const;
  /// None while it runs, or if a signal killed it.
  std::optional<int> exit_status() const;
  /// The one that killed it, if one did.
  std::optional<int> fatal_signal() const;
  /// Whether that signal killed it, or it says so by its status as a shell or a JVM does.
  bool ended_by(int signal) const;
  void signal(int number) const;

 private:
  void reap();

  pid_t id_ = -1;
  Fd exited_;
  std::optional<int> status_;
  EventLoop::Handle watch_;
};

/// Runs a program to its end and returns its output. Failure or overrun throws, with the end of the output.
std::string run_to_end(Command command, Duration limit);

}  // namespace poolchaos
