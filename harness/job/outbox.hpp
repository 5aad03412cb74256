#pragma once

#include <list>
#include <optional>
#include <string>

#include "harness/base/error.hpp"
#include "harness/job/guest_contract.hpp"
#include "harness/os/stream.hpp"

namespace poolchaos {

/// The lab's limit on waiting for its supervisor, whose own limit is the one that counts: the warp clock
/// races while it waits.
inline constexpr Duration kWaitForSupervisor = 24h * 365;

/// A program in the lab failed, and its log may say why.
class PartFailed : public Error {
 public:
  template <typename... Args>
  PartFailed(std::string log_name, fmt::format_string<Args...> format, Args&&... args)
      : Error(format, std::forward<Args>(args)...), log(std::move(log_name)) {}

  std::string log;
};

/// A name as one path component that cannot lead anywhere else.
std::string as_file_name(std::string name);

/// The lab's only way to write files: it sends "SIZE NAME\n" and then that many bytes for the file's end.
/// The lab never waits for a disk or a terminal, which would distort its timing.
class Outbox {
 public:
  /// Names that are no files. The first gets lines with the scenario's time in seconds; the second ends the
  /// stream.
  static constexpr const char* kTime = ".time";
  static constexpr const char* kEnd = kEndOfOutput;

  Outbox(EventLoop& loop, Fd channel) : loop_(loop), writer_(loop, std::move(channel)) {}

  static std::string framed(const std::string& file, std::string_view bytes) {
    return fmt::format("{} {}\n{}", bytes.size(), file, bytes);
  }

  void append(const std::string& file, std::string_view bytes);
  /// From now on the history may wait this long to be sent, unless there is much of it.
  void delay_history(Duration delay) { history_delay_ = delay; }

  /// A descriptor for a child's output. A log keeps its start and its end if the child floods it.
  Fd open_log(const std::string& file, const Reader::OnBytes& on_bytes = nullptr);
  /// Takes in what the children have printed so far.
  void drain_logs();
  /// Keeps a copy of all that it sends from now on, for a run from a saved machine, whose supervisor is
  /// another.
  void keep_copy() { copy_.emplace(); }
  /// Stops that, and sends the copy if it `is_needed`.
  void end_copy(bool is_needed);
  /// Waits for all so far to go out.
  void flush();

  /// Sends the rest of the logs, and waits for all to go out. Unless it `is_the_end`, another sends kEnd.
  void finish(bool is_the_end = true);

 private:
  struct Log {
    std::string file;
    size_t size = 0;
    bool is_flooded = false;
    std::string tail;
    std::unique_ptr<Reader> reader;
  };

  void add_to_log(Log& log, std::string_view bytes);
  void send();

  EventLoop& loop_;
  Writer writer_;
  /// Appends to one file that have not been sent yet. They go as one, when the loop has nothing more urgent.
  std::string batch_file_;
  std::string batch_;
  EventLoop::Handle send_soon_;
  static constexpr Duration kDelay = 2ms;
  Duration history_delay_ = kDelay;
  bool is_swamped_ = false;
  std::list<Log> logs_;
  std::optional<std::string> copy_;
};

/// The other end of an Outbox.
class Inbox {
 public:
  using OnAppend = std::function<void(const std::string& file, std::string_view bytes)>;

  explicit Inbox(OnAppend on_append) : on_append_(std::move(on_append)) {}
  void feed(std::string_view bytes);

 private:
  OnAppend on_append_;
  std::string received_;
};

}  // namespace poolchaos
