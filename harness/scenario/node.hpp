#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/base/error.hpp"
#include "harness/base/text.hpp"
#include "harness/base/time.hpp"
#include "harness/scenario/document.hpp"

namespace poolchaos {

/// What is wrong with a value in a document.
struct BadValue : Error {
  BadValue(std::string_view where, std::string place, std::string_view cause)
      : Error("{}: {}", where, cause), place(std::move(place)), cause(cause) {}

  /// Such as "faults[0].at".
  std::string place;
  std::string cause;
};

/// A value in an input file. Each accessor returns what it names, or throws "file:line: place: cause".
class Node {
 public:
  explicit Node(std::shared_ptr<const Document> document);

  const Json& json() const { return *value_; }
  const Path& file() const { return document_->file; }

  /// "file:line: place"
  std::string where() const;
  [[noreturn]] void fail(std::string_view cause) const;

  /// Requires an object with no keys but these.
  void allow(const Names& keys) const;
  std::optional<Node> find(const std::string& key) const;
  Node at(const std::string& key) const;
  std::vector<std::pair<std::string, Node>> members() const;
  std::vector<Node> items() const;
  /// As items(), but there must be at least one.
  std::vector<Node> some_items() const;

  std::string text() const;
  /// Text that is not empty and fits on a line.
  std::string name() const;
  /// Checks that a key here can serve as a name.
  std::string key_as_name(const std::string& key) const;
  /// One text, or a list of them.
  Names texts() const;
  /// A program and its arguments. The program is found on PATH or from the file's folder, and comes back in
  /// full.
  Names command() const;
  bool flag() const;
  long long integer(long long least, long long most) const;
  Duration duration() const;
  Duration positive_duration() const;
  /// One of `choices`. `noun` says what they are: "server", "fault kind".
  std::string one_of(const Names& choices, std::string_view noun) const;
  /// A list of at least one of `choices`, none of them twice.
  Names some_of(const Names& choices, std::string_view noun) const;

  std::optional<Duration> duration_at(const std::string& key) const;
  std::optional<long long> integer_at(const std::string& key, long long least, long long most) const;
  /// The member, which is one of `choices`, or the first of them if it is absent.
  std::string choice_at(const std::string& key, const Names& choices) const;

 private:
  Node(const Node& parent, const Json& value, std::string place);
  void expect(bool holds, std::string_view expected) const;

  std::shared_ptr<const Document> document_;
  const Json* value_;
  std::string place_;
  int line_ = 1;
};

/// Requires `"version": 1`.
void read_version(const Node& root);

}  // namespace poolchaos
