#pragma once

#include "harness/base/json.hpp"
#include "harness/scenario/secrets/secret_search.hpp"

namespace poolchaos {

/// The passwords in a scenario and its pool, to be kept out of every output. They are found by the key that
/// holds them, and in text by the ways that URLs, options and SQL give them.
class Secrets {
 public:
  /// `others` are passwords from elsewhere.
  explicit Secrets(const Json& inputs, const Names& others = {});

  /// Hides what looks like a password, and wherever else in free text a known one stands. A scenario stays
  /// valid.
  Json hide_in(Json value) const;
  /// Gives the text from `begin` to `end`; the rest is context.
  std::string hide_in_text(std::string_view text, size_t begin = 0, size_t end = SIZE_MAX) const;
  /// Whether there is anything to hide in a line of a history.
  bool appear_in(std::string_view event) const;

  const SecretSearch& known() const { return known_; }

 private:
  SecretSearch known_;
};

}  // namespace poolchaos
