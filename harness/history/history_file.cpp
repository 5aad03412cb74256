#include <fcntl.h>

#include <array>
#include <condition_variable>
#include <thread>

#include "harness/base/error.hpp"
#include "harness/history/history.hpp"
#include "harness/os/stream.hpp"

namespace poolchaos {
namespace {

/// A second thread parses the next blocks of the file while this one adds events to the history. This one
/// parses too, when it would have to wait.
class HistoryLoader {
 public:
  explicit HistoryLoader(const Path& file) : file_(file), input_(open_file(file, O_RDONLY)) {}

  void load(History& history) {
    const std::jthread parser([this](const std::stop_token& stop) {
      std::unique_lock lock(mutex_);
      while (changed_.wait(lock, stop, [&] { return taken_ < read_; })) parse_next(lock);
    });
    for (size_t added = 0;; ++added) {
      while (read_ < added + blocks_.size()) read_next();
      Block& block = block_at(added);
      for (std::unique_lock lock(mutex_); !block.is_parsed;)
        taken_ < read_ ? parse_next(lock) : changed_.wait(lock);
      if (block.lines.empty()) return;
      add(block, history);
    }
  }

 private:
  struct Block {
    /// None at the file's end, where a line that was cut off is dropped.
    std::string lines;
    EventBatch batch;
    /// None if a line is bad.
    std::span<const Event> events;
    bool is_parsed = false;
  };

  Block& block_at(size_t number) { return blocks_.at(number % blocks_.size()); }

  /// Lets go of the lock meanwhile.
  void parse_next(std::unique_lock<std::mutex>& lock) {
    Block& block = block_at(taken_++);
    lock.unlock();
    try {
      block.events = block.batch.read(block.lines);
    } catch (const std::exception&) {
      block.events = {};
    }
    lock.lock();
    block.is_parsed = true;
    changed_.notify_all();
  }

  void read_next() {
    Block& block = block_at(read_);
    block.lines = rest_;
    size_t whole = 0;
    for (ssize_t size = 1; size > 0 && whole == 0; whole = block.lines.rfind('\n') + 1) {
      size = checked(::read(input_.get(), buffer_.data(), buffer_.size()), "read " + file_.string());
      block.lines.append(buffer_.data(), size);
    }
    rest_ = block.lines.substr(whole);
    block.lines.resize(whole);
    const std::lock_guard lock(mutex_);
    block.is_parsed = false;
    ++read_;
    changed_.notify_all();
  }

  void add(Block& block, History& history) {
    const auto add_all = [&](std::span<const Event> events) {
      for (const Event& event : events) {
        history.add(event);
        ++lines_added_;
      }
    };
    try {
      add_all(block.events);
      if (!block.events.empty()) return;
      // Taken singly, the bad line shows itself.
      LineSplitter().feed(
          block.lines, [&](std::string_view line) { add_all(block.batch.read(std::string(line) + "\n")); });
    } catch (const std::exception& problem) {
      throw Error("{}:{}: {}", file_.string(), lines_added_ + 1, problem.what());
    }
  }

  const Path file_;
  const Fd input_;
  std::vector<char> buffer_ = std::vector<char>(1 << 15);
  std::string rest_;
  std::array<Block, 4> blocks_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  /// Counts of blocks: those read, and those that a thread has taken to parse.
  size_t read_ = 0;
  size_t taken_ = 0;
  size_t lines_added_ = 0;
};

}  // namespace

History load_history(const Path& file) {
  History history(absolute(file).parent_path());
  HistoryLoader(file).load(history);
  return history;
}

}  // namespace poolchaos
