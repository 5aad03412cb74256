#pragma once

#include <deque>

#include "harness/os/stream.hpp"

namespace poolchaos {

/// Keeps what a program printed last.
class LastOutput {
 public:
  void feed(std::string_view bytes);
  /// For a program that has ended. A crash is told in one burst, with its cause at the start (Node.js, Go,
  /// Java) or at the end (Python), so of a long burst this gives both.
  std::string finish();

 private:
  LineSplitter splitter_;
  std::deque<std::pair<Instant, std::string>> lines_;
};

}  // namespace poolchaos
