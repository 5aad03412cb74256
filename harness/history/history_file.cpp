#include <fcntl.h>

#include <array>
#include <condition_variable>
#include <thread>

#include "harness/base/error.hpp"
#include "harness/history/history.hpp"
#include "harness/os/stream.hpp"

namespace poolchaos {
namespace {

/// A second thread reads and parses the next blocks of the file while this one adds events to the history.
/// This one does so too, when it would have to wait. That leaves neither idle, and waking a thread is slow.
class HistoryLoader {
 public:
  explicit HistoryLoader(const Path& file) : file_(file), input_(open_file(file, O_RDONLY)) {}

  void load(History& history) {
    const std::jthread helper([this](const std::stop_token& stop) {
      std::unique_lock lock(mutex_);
      while (changed_.wait(lock, stop, [&] { return has_room(); })) prepare_next(lock);
    });
    for (std::unique_lock lock(mutex_);; ++added_, changed_.notify_all()) {
      Block& block = block_at(added_);
      while (!block.is_ready) has_room() ? prepare_next(lock) : changed_.wait(lock);
      lock.unlock();
      if (block.unreadable) std::rethrow_exception(block.unreadable);
      if (block.lines.empty()) return;
      add(block, history);
      lock.lock();
      block.is_ready = false;
    }
  }

 private:
  struct Block {
    /// None at the file's end, where a line that was cut off is dropped.
    std::string lines;
    std::exception_ptr unreadable;
    EventBatch batch;
    /// None if a line is bad.
    std::span<const Event> events;
    bool is_ready = false;
  };

  Block& block_at(size_t number) { return blocks_.at(number % blocks_.size()); }
  bool has_room() const { return taken_ < added_ + blocks_.size(); }

  /// Lets go of the lock meanwhile.
  void prepare_next(std::unique_lock<std::mutex>& lock) {
    ++taken_;
    lock.unlock();
    Block& block = read_next();
    try {
      block.events = block.batch.read(block.lines);
    } catch (const std::exception&) {
      block.events = {};
    }
    lock.lock();
    block.is_ready = true;
    changed_.notify_all();
  }

  Block& read_next() {
    const std::lock_guard lock(reading_);
    Block& block = block_at(read_++);
    block.lines = rest_;
    size_t whole = 0;
    try {
      for (ssize_t size = 1; size > 0 && whole == 0; whole = block.lines.rfind('\n') + 1) {
        // NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): the lock is what orders the reads.
        size = checked(::read(input_.get(), buffer_.data(), buffer_.size()), "read " + file_.string());
        block.lines.append(buffer_.data(), size);
      }
    } catch (const std::exception&) {
      block.unreadable = std::current_exception();
    }
    rest_.assign(block.lines, whole);
    block.lines.resize(whole);
    return block;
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
  std::array<Block, 8> blocks_;
  size_t lines_added_ = 0;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  /// Counts of blocks: those that a thread has undertaken to prepare, and those in the history.
  size_t taken_ = 0;
  size_t added_ = 0;

  /// It guards those below.
  std::mutex reading_;
  const Fd input_;
  std::vector<char> buffer_ = std::vector<char>(1 << 14);
  std::string rest_;
  size_t read_ = 0;
};

}  // namespace

History load_history(const Path& file) {
  History history(absolute(file).parent_path());
  HistoryLoader(file).load(history);
  return history;
}

}  // namespace poolchaos
