#pragma once

#include <bitset>

#include "harness/base/text.hpp"

namespace poolchaos {

/// Finds any of a set of texts, also where it is URL-encoded, JSON-escaped, or two such layers deep.
class SecretSearch {
 public:
  explicit SecretSearch(Names wanted = {});

  /// For each byte of the text, whether it belongs to one.
  std::vector<bool> cover(std::string_view text) const;
  /// How many bytes at the end of the text are the start of one.
  size_t unfinished_in(std::string_view text) const;
  bool empty() const { return wanted_.empty(); }
  size_t longest() const { return longest_; }

 private:
  struct Match {
    /// Of the longest that the text begins with.
    size_t length = 0;
    /// Whether the text ends in the middle of one.
    bool is_cut_off = false;
  };

  Match match_start(std::string_view text) const;
  std::vector<bool> cover_through(std::string_view text, int layers) const;

  /// Sorted, so that those with a common start lie together.
  Names wanted_;
  std::bitset<256> first_bytes_;
  size_t longest_ = 0;
};

/// The text itself, and what each kind of escape in it stands for.
Names readings_of(std::string_view text);

}  // namespace poolchaos
