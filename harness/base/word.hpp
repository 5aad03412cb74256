#pragma once

#include <array>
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

  const std::string& text() const { return *texts_[index_]; }
  bool empty() const { return index_ == 0; }
  bool operator==(const Word&) const = default;
  bool operator==(std::string_view other) const { return text() == other; }
  bool operator==(const char* other) const { return text() == other; }

 private:
  static uint16_t intern(std::string_view text);

  /// An entry never changes once a Word has its index, so reading needs no lock.
  static std::array<const std::string*, UINT16_MAX> texts_;
  uint16_t index_ = 0;
};

}  // namespace poolchaos
