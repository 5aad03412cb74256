#pragma once

#include <memory_resource>
#include <span>
#include <vector>

#include "harness/os/files.hpp"

namespace poolchaos {

/// Storage for what grows with the length of a run. Past its first megabyte it is a nameless file, of which
/// only the part in recent use is in the process's memory. Addresses never change, and nothing is freed
/// before the end. For one thread at a time.
class Spill : public std::pmr::memory_resource {
 public:
  /// What `folder` cannot take stays in memory: that is better than losing a run.
  explicit Spill(Path folder) : folder_(std::move(folder)) {}
  Spill(const Spill&) = delete;
  Spill& operator=(const Spill&) = delete;
  ~Spill() override;

  /// Counts bytes as used. After enough of them, the file's pages leave memory until they are next needed.
  void note_use(size_t bytes) {
    used_ += bytes;
    if (used_ >= kStep) leave_memory();
  }
  /// The same storage, in stretches of its own, so that a walk over the rest does not bring it in.
  std::pmr::memory_resource* aside() { return &aside_; }
  size_t bytes_in_file() const { return file_size_; }

 private:
  static constexpr size_t kStep = size_t{1} << 20;

  class Aside : public std::pmr::memory_resource {
   public:
    explicit Aside(Spill& spill) : spill_(spill) {}

   private:
    void* do_allocate(size_t bytes, size_t alignment) override;
    void do_deallocate(void* /*address*/, size_t /*bytes*/, size_t /*alignment*/) override {}
    bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

    Spill& spill_;
    void* free_ = nullptr;
    size_t free_size_ = 0;
  };

  void* do_allocate(size_t bytes, size_t alignment) override;
  void do_deallocate(void* /*address*/, size_t /*bytes*/, size_t /*alignment*/) override {}
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  void leave_memory();
  /// Null if the folder cannot take that much more.
  void* extend_file(size_t bytes);

  Path folder_;
  Fd file_;
  size_t file_size_ = 0;
  std::vector<std::span<std::byte>> mapped_;
  std::pmr::monotonic_buffer_resource in_memory_;
  void* free_ = nullptr;
  size_t free_size_ = 0;
  size_t used_ = 0;
  Aside aside_{*this};
};

}  // namespace poolchaos
