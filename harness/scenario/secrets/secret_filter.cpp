#include "harness/scenario/secrets/secret_filter.hpp"

#include <utility>

#include "harness/base/passwords.hpp"

namespace poolchaos {

std::string SecretFilter::feed(std::string_view bytes) {
  held_ += bytes;
  std::string shown;
  if (const size_t last = bytes.rfind('\n'); last != std::string_view::npos) {
    shown = show_until(held_.size() - bytes.size() + last + 1);
    forget(shown_);
  }
  // Of a line without end, enough stays to hold any secret with each of its bytes escaped.
  const size_t margin = 4096 + 6 * secrets_.known().longest();
  if (held_.size() > 16 * margin) {
    shown += show_until(held_.size() - margin);
    forget(shown_ - margin);
  }
  return shown;
}

std::string SecretFilter::hurry() {
  const size_t unfinished = secrets_.known().unfinished_in(held_);
  return show_until(held_.size() - (unfinished < kShortestToSearchFor ? 0 : unfinished));
}

std::string SecretFilter::show_until(size_t end) {
  return end <= shown_ ? "" : secrets_.hide_in_text(held_, std::exchange(shown_, end), end);
}

void SecretFilter::forget(size_t bytes) {
  held_.erase(0, bytes);
  shown_ -= bytes;
}

}  // namespace poolchaos
