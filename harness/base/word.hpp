#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace poolchaos {

/// Equality, compiled to a few instructions where one side is a literal. The standard operator is left a call
/// in a large unit.
[[gnu::always_inline]] inline bool is_same_text(std::string_view one, std::string_view other) {
  return one.size() == other.size() &&
         (one.empty() || std::memcmp(one.data(), other.data(), other.size()) == 0);
}

/// A name that a history repeats millions of times, in two bytes. Any thread may use one.
class Word {
 public:
  Word() = default;
  Word(std::string_view text);
  Word(const char* text) : Word(std::string_view(text)) {}

  const std::string& text() const { return *texts_[index_]; }
  bool empty() const { return index_ == 0; }
  bool operator==(const Word&) const = default;
  /// For maps. It is quick, and not the order of the texts.
  bool operator<(const Word& other) const { return index_ < other.index_; }
  bool operator==(std::string_view other) const { return text() == other; }
  [[gnu::always_inline]] bool operator==(const char* other) const { return is_same_text(text(), other); }

 private:
  static uint16_t intern(std::string_view text);

  /// An entry never changes once a Word has its index, so reading needs no lock.
  static std::array<const std::string*, UINT16_MAX> texts_;
  uint16_t index_ = 0;
};

}  // namespace poolchaos
