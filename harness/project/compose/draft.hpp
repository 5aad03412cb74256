#pragma once

#include "harness/scenario/service/env_file.hpp"

namespace poolchaos {

/// A service file in the making, and what its owner must still do. Texts from a compose file have a mark in
/// place of each secret and each variable that is not set, so that no secret can reach the file unnoticed.
class Draft {
 public:
  /// A variable that this compose file puts where a password goes is a secret, whatever it is called.
  void note_secret_places(const std::string& text);
  /// A mark for that variable if it may be a secret, and else its value. `file` is empty for the environment.
  std::string protect(const std::string& name, const std::string& value, const Path& file);
  /// `wanted` says what to set it to, if that is known.
  std::string mark_unset(const std::string& name, bool is_required, const std::string& wanted = "");
  OnUnset on_unset() {
    return [this](const std::string& name, bool is_required) { return mark_unset(name, is_required); };
  }
  /// To look at, and never to write.
  std::string revealed(std::string text) const;
  /// As a service file has it, with references for the marks.
  std::string for_file(const std::string& text);
  Names for_file(Names texts);

  void leave(const std::string& words);

  Json file = {{"version", 1}};
  /// The files that its references need, in order.
  std::vector<Path> secret_files;
  Names left;

 private:
  struct Marked {
    std::string name;
    std::optional<std::string> value;
    Path file;
    bool is_required = false;
    std::string wanted;
  };
  std::string mark(Marked marked);
  std::string reference_to(const Marked& marked);

  Names secret_names_;
  std::vector<Marked> marked_;
  /// What the references would find in `secret_files`.
  Variables reachable_;
};

}  // namespace poolchaos
