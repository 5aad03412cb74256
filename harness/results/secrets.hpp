#pragma once

#include <set>

#include "harness/base/json.hpp"

namespace poolchaos {

/// The passwords in a scenario and its pool, to be kept out of every output. They are found by the key that
/// holds them, and in text by the ways that URLs, options and SQL give them.
class Secrets {
 public:
  /// `others` are passwords from elsewhere.
  explicit Secrets(const Json& inputs, const Names& others = {});

  /// Hides what looks like a password, and wherever else a known one stands.
  Json hide_in(Json value) const;
  std::string hide_in_text(std::string text) const;
  /// Whether a known one stands in the text.
  bool appear_in(std::string_view text) const;

 private:
  std::set<std::string> known_;
};

}  // namespace poolchaos
