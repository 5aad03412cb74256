#pragma once

#include <memory>

#include "harness/base/text.hpp"

namespace re2 {
class RE2;
}

namespace poolchaos {

/// What a pattern found. Group 0 is all of it, and one that took no part is empty.
struct Match {
  Names groups;
  /// Where each begins in the text; npos for one that took no part.
  std::vector<size_t> starts;

  explicit operator bool() const { return !groups.empty(); }
  const std::string& operator[](size_t group) const { return groups.at(group); }
  bool has(size_t group) const { return starts.at(group) != std::string::npos; }
};

/// A regular expression in RE2's syntax. It takes linear time on any text, and goes by bytes, so that text
/// need not be UTF-8.
class Pattern {
 public:
  explicit Pattern(const std::string& expression);

  /// The whole text.
  bool matches(std::string_view text) const;
  bool is_in(std::string_view text) const;
  Match find(std::string_view text, size_t from = 0) const;
  std::vector<Match> find_all(std::string_view text) const;
  /// Each match gives way to `rewrite`, in which \1 stands for the first group.
  std::string replace(std::string text, const std::string& rewrite) const;

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace poolchaos
