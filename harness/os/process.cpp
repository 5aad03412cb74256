#include "harness/os/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "harness/base/error.hpp"
#include "harness/os/stream.hpp"

namespace poolchaos {
namespace {

/// What a child reports before it gives up. It is a copy of this process, so the pointer holds here too.
struct ChildFailure {
  const char* attempt;
  int error;
};

/// Under Ubuntu's AppArmor rules the namespaces are made, and it is this that fails.
constexpr const char* kMapUser = "map the user in its user namespace";

std::vector<char*> c_strings(Names& strings) {
  std::vector<char*> pointers;
  for (std::string& each : strings) pointers.push_back(each.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Everything that the child needs, made before the fork: the parent may have threads, so the child keeps to
/// system calls.
class ChildSetUp {
 public:
  ChildSetUp(const Command& command, const Pipe& report)
      : command_(command),
        arguments_(command.arguments),
        user_map_(fmt::format("{} {} 1", command.user, ::geteuid())),
        group_map_(fmt::format("{} {} 1", command.user, ::getegid())),
        null_(open_file("/dev/null", O_RDWR)),
        report_(out_of_the_way(report.write.get())),
        parents_end_(report.read.get()) {
    for (char** entry = environ; *entry != nullptr && command.root.empty(); ++entry) {
      const std::string assignment = *entry;
      if (!command.environment.contains(assignment.substr(0, assignment.find('='))))
        variables_.push_back(assignment);
    }
    for (const auto& [name, value] : command.environment)
      variables_.push_back(fmt::format("{}={}", name, value));
    argv_ = c_strings(arguments_);
    envp_ = c_strings(variables_);
    std::map<int, int> descriptors = command.descriptors;
    for (const int standard : {0, 1, 2}) descriptors.try_emplace(standard, null_.get());
    for (const auto& [target, source] : descriptors)
      descriptors_.emplace_back(target, out_of_the_way(source));
  }

  [[noreturn]] void become_program() const {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::close(parents_end_);
    pollfd parent{report_.get(), 0, 0};
    if (::poll(&parent, 1, 0) != 0) ::_exit(127);  // The parent died before that request.
    if (!command_.shares_session) ::setsid();
    sigset_t none;
    sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    ::signal(SIGPIPE, SIG_DFL);

    if (command_.network >= 0) require(::setns(command_.network, CLONE_NEWNET), "join its network");
    if (joins_user_namespace_late()) require(::unshare(CLONE_NEWUSER), "make a user namespace");
    if ((command_.new_namespaces & CLONE_NEWUSER) != 0) {
      write_own("/proc/self/setgroups", "deny");
      write_own("/proc/self/uid_map", user_map_);
      write_own("/proc/self/gid_map", group_map_);
    }
    if (!command_.root.empty()) require(::chroot(command_.root.c_str()), "enter its image");
    if (!command_.folder.empty()) require(::chdir(command_.folder.c_str()), "enter its folder");
    ::close_range(3, ~0U, CLOSE_RANGE_CLOEXEC);
    for (const auto& [target, source] : descriptors_)
      require(::dup2(source.get(), target), "pass a descriptor");
    if (command_.takes_terminal) require(::ioctl(STDIN_FILENO, TIOCSCTTY, 0), "take its terminal");
    require(::execve(argv_[0], argv_.data(), envp_.data()), "run it");
    ::_exit(127);
  }

  /// A new user namespace has no right to join a network that an outer one owns.
  bool joins_user_namespace_late() const {
    return command_.network >= 0 && (command_.new_namespaces & CLONE_NEWUSER) != 0;
  }

 private:
  static Fd out_of_the_way(int fd) {
    constexpr int kAboveEveryTarget = 32;
    return Fd(checked(::fcntl(fd, F_DUPFD_CLOEXEC, kAboveEveryTarget), "duplicate a descriptor"));
  }

  void require(long result, const char* attempt) const {
    if (result >= 0) return;
    const ChildFailure failure{attempt, errno};
    [[maybe_unused]] const ssize_t ignored = ::write(report_.get(), &failure, sizeof failure);
    ::_exit(127);
  }

  void write_own(const char* path, std::string_view text) const {
    const int file = ::open(path, O_WRONLY | O_CLOEXEC);
    require(file < 0 ? file : ::write(file, text.data(), text.size()), kMapUser);
  }

  const Command& command_;
  Names arguments_;
  Names variables_;
  std::vector<char*> argv_;
  std::vector<char*> envp_;
  std::string user_map_;
  std::string group_map_;
  Fd null_;
  Fd report_;
  int parents_end_;
  std::vector<std::pair<int, Fd>> descriptors_;
};

pid_t start_child(const Command& command, Pipe& report) {
  ChildSetUp child(command, report);
  report.write = Fd();
  const int flags = command.new_namespaces & ~(child.joins_user_namespace_late() ? CLONE_NEWUSER : 0);
  const auto become_program = [](void* set_up) -> int {
    static_cast<const ChildSetUp*>(set_up)->become_program();
  };
  // The child gets a copy. The bare system call would need none, but sanitizers would not see it, and the
  // child could inherit their locks while another thread holds them.
  alignas(16) std::array<std::byte, 256 << 10> stack;
  const pid_t id = ::clone(become_program, stack.data() + stack.size(), flags | SIGCHLD, &child);
  if (id < 0 && flags != 0 && errno != EAGAIN && errno != ENOMEM)
    throw NamespacesRefused("cannot make namespaces: {}", std::strerror(errno));
  return checked(id, "start a process");
}

/// Empty once the child has become its program.
std::optional<ChildFailure> await_start(const Fd& report) {
  constexpr int kLimitMs = 60'000;
  pollfd readable{report.get(), POLLIN, 0};
  if (TEMP_FAILURE_RETRY(::poll(&readable, 1, kLimitMs)) == 0) return ChildFailure{"run it", ETIME};
  ChildFailure failure{};
  return ::read(report.get(), &failure, sizeof failure) > 0 ? std::optional(failure) : std::nullopt;
}

}  // namespace

Process::Process(EventLoop& loop, const Command& command, std::function<void(const std::string&)> on_exit) {
  Pipe report = make_pipe();
  id_ = start_child(command, report);
  if (const auto failure = await_start(report.read)) {
    reap();
    if (failure->attempt == kMapUser)
      throw NamespacesRefused("cannot {}: {}", kMapUser, std::strerror(failure->error));
    throw Error("cannot start {}: cannot {}: {}", command.arguments[0], failure->attempt,
                std::strerror(failure->error));
  }
  exited_ = Fd(static_cast<int>(checked(::syscall(SYS_pidfd_open, id_, 0), "watch a process")));
  watch_ = loop.on_readable(exited_.get(), [this, on_exit = std::move(on_exit)] {
    reap();
    if (on_exit) on_exit(describe_exit());
  });
}

Process::~Process() {
  if (running()) reap();
}

void Process::reap() {
  // Until the wait, the child's number cannot be anyone else's, and so neither can its group's.
  ::kill(-id_, SIGKILL);
  ::kill(id_, SIGKILL);  // It may have no group of its own.
  int status = 0;
  ::waitpid(id_, &status, 0);
  status_ = status;
  watch_.reset();
}

std::string Process::describe_exit() const {
  const int status = status_.value_or(0);
  if (WIFSIGNALED(status))
    return fmt::format("was killed by SIG{}", ::sigabbrev_np(WTERMSIG(status)) ?: "RT");
  return fmt::format("exited with status {}", WEXITSTATUS(status));
}

std::optional<int> Process::exit_status() const {
  return status_ && WIFEXITED(*status_) ? std::optional(WEXITSTATUS(*status_)) : std::nullopt;
}

std::optional<int> Process::fatal_signal() const {
  return status_ && WIFSIGNALED(*status_) ? std::optional(WTERMSIG(*status_)) : std::nullopt;
}

bool Process::ended_by(int signal) const {
  const int status = status_.value_or(0);
  return WIFSIGNALED(status) ? WTERMSIG(status) == signal : WEXITSTATUS(status) == 128 + signal;
}

void Process::signal(int number) const {
  if (running()) ::kill(id_, number);
}

std::string run_to_end(Command command, Duration limit) {
  EventLoop loop;
  Pipe pipe = make_pipe();
  command.descriptors[1] = command.descriptors[2] = pipe.write.get();
  const Process process(loop, command);
  pipe.write = Fd();
  std::string output;
  Reader reader(loop, std::move(pipe.read), [&](std::string_view bytes) { output += bytes; });
  const bool ended = loop.run_until([&] { return !process.running(); }, limit);
  reader.drain();
  if (process.succeeded()) return output;
  throw Error("{} {}{}{}", command.arguments[0],
              ended ? process.describe_exit() : "did not finish within " + describe(limit),
              output.empty() ? "" : "; its output ends:", last_lines(output, 15));
}

}  // namespace poolchaos
