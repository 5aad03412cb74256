#pragma once

#include "harness/scenario/secrets/secrets.hpp"

namespace poolchaos {

/// Hides secrets in a stream, wherever its reads divide it. Each method returns what may now be shown.
class SecretFilter {
 public:
  explicit SecretFilter(const Secrets& secrets) : secrets_(secrets) {}

  /// Holds an unfinished line back.
  std::string feed(std::string_view bytes);
  /// For someone who is watching: gives that line too, but for an end that is clearly the start of a secret.
  std::string hurry();
  std::string finish() { return show_until(held_.size()); }

 private:
  std::string show_until(size_t end);
  void forget(size_t bytes);

  const Secrets& secrets_;
  std::string held_;
  /// This much of `held_` has been given, and is only context.
  size_t shown_ = 0;
};

}  // namespace poolchaos
