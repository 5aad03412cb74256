#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace poolchaos {

/// A name that a history repeats millions of times, in two bytes. Any thread may use one.
class Word {
 public:
  Word() = default;
  Word(std::string_view text);
  Word(const char* text) : Word(std::string_view(text)) {}

  const std::string& text() const;
  bool empty() const { return index_ == 0; }
  bool operator==(const Word&) const = default;
  bool operator==(std::string_view other) const { return text() == other; }
  bool operator==(const char* other) const { return text() == other; }

 private:
  uint16_t index_ = 0;
};

}  // namespace poolchaos
