#include "harness/os/spill.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>

namespace poolchaos {

Spill::~Spill() {
  for (const auto segment : mapped_) ::munmap(segment.data(), segment.size());
}

void Spill::leave_memory() {
  used_ = 0;
  // A shared mapping keeps its contents in the file.
  for (const auto segment : mapped_) ::madvise(segment.data(), segment.size(), MADV_DONTNEED);
}

void* Spill::do_allocate(size_t bytes, size_t alignment) {
  note_use(bytes);
  if (free_ == nullptr || std::align(alignment, bytes, free_, free_size_) == nullptr) {
    const size_t size = (std::max(bytes, file_size_ / 2) / kStep + 1) * kStep;
    void* segment = free_ == nullptr ? nullptr : extend_file(size);
    free_ = segment != nullptr ? segment : in_memory_.allocate(size);
    free_size_ = size;
  }
  free_size_ -= bytes;
  return std::exchange(free_, static_cast<std::byte*>(free_) + bytes);
}

void* Spill::Aside::do_allocate(size_t bytes, size_t alignment) {
  if (free_ == nullptr || std::align(alignment, bytes, free_, free_size_) == nullptr) {
    free_size_ = std::max(bytes, kStep / 2);
    free_ = spill_.allocate(free_size_);
  }
  free_size_ -= bytes;
  return std::exchange(free_, static_cast<std::byte*>(free_) + bytes);
}

void* Spill::extend_file(size_t bytes) {
  if (file_.get() < 0) file_ = Fd(::open(folder_.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
  const auto offset = static_cast<off_t>(file_size_);
  // Without room set aside, a full disk would be a SIGBUS at some later write.
  if (::posix_fallocate(file_.get(), offset, static_cast<off_t>(bytes)) != 0) return nullptr;
  void* segment = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), offset);
  if (segment == MAP_FAILED) return nullptr;
  mapped_.emplace_back(static_cast<std::byte*>(segment), bytes);
  file_size_ += bytes;
  return segment;
}

}  // namespace poolchaos
