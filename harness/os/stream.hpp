#pragma once

#include <string>
#include <string_view>

#include "harness/os/event_loop.hpp"
#include "harness/os/fd.hpp"

namespace poolchaos {

/// Hands over bytes from a pipe or socket as they arrive.
class Reader {
 public:
  using OnBytes = std::function<void(std::string_view)>;

  Reader(EventLoop& loop, Fd fd, OnBytes on_bytes, Callback on_end = nullptr);
  Reader(const Reader&) = delete;

  /// Hands over what has already arrived, up to a bound that a flooding writer cannot stretch.
  void drain();
  bool ended() const { return !watch_; }

 private:
  bool read_once();

  Fd fd_;
  OnBytes on_bytes_;
  Callback on_end_;
  EventLoop::Handle watch_;
};

/// Writes without ever blocking: what the other end is not ready for waits in memory.
/// Once the other end is gone, bytes are dropped; the matching Reader reports the end.
class Writer {
 public:
  Writer(EventLoop& loop, Fd fd);
  Writer(const Writer&) = delete;

  void write(std::string_view bytes);
  size_t backlog() const { return pending_.size() - sent_; }
  /// Waits for the backlog to go out, and runs nothing else of the loop meanwhile.
  void finish(Duration limit);

 private:
  void flush();

  EventLoop& loop_;
  Fd fd_;
  std::string pending_;
  size_t sent_ = 0;
  EventLoop::Handle watch_;
};

/// Cuts a stream of bytes into lines.
class LineSplitter {
 public:
  void feed(std::string_view bytes, const Reader::OnBytes& on_line);
  size_t unfinished() const { return partial_.size(); }

 private:
  std::string partial_;
};

Fd duplicate(int fd);

}  // namespace poolchaos
