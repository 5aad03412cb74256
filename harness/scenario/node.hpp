#pragma once

#include <climits>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/base/error.hpp"
#include "harness/base/text.hpp"
#include "harness/base/time.hpp"
#include "harness/scenario/document.hpp"

namespace poolchaos {

class Node;

/// What a value may be. types.hpp has them.
struct Type {
  Json schema;
  /// Throws at a bad value. It returns the value as a driver takes it, with timeouts in milliseconds.
  std::function<Json(const Node&)> read;
};

/// The one declaration of a key, from which come validation, the schema, options and completion.
struct Key {
  std::string name;
  Type type;
  std::string help;
  /// What an absent one stands for, or kRequired.
  Json fallback;

  bool is_required() const { return fallback.is_discarded(); }
  bool has_fallback() const { return !is_required() && !fallback.is_null(); }
};

/// The largest that every JSON reader keeps exact.
inline constexpr long long kLargestInteger = (1LL << 53) - 1;

using Keys = std::vector<Key>;
inline const Json kRequired = Json::value_t::discarded;

template <typename Named>
Names names_of(const std::vector<Named>& list) {
  Names names;
  for (const Named& each : list) names.push_back(each.name);
  return names;
}

/// The one of that name, which must be there.
template <typename Named>
const Named& named(const std::vector<Named>& list, const std::string& name) {
  return list.at(std::ranges::find(list, name, &Named::name) - list.begin());
}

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
  /// Requires an object with these keys, and `more`, each of its type. at() of the result knows the fallbacks
  /// of `keys`, which must outlive it.
  Node with(const Keys& keys, const Keys& more = {}) const;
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
  /// A list that is not empty: a program and its arguments. The program is found on PATH or from `folder`, by
  /// default the file's, and comes back in full.
  Names command(const Path& folder = {}) const;
  bool flag() const;
  long long integer(long long least = LLONG_MIN, long long most = LLONG_MAX) const;
  Duration duration() const;
  Duration positive_duration() const;
  /// One of `choices`. `noun` says what they are: "server", "fault kind".
  std::string one_of(const Names& choices, std::string_view noun) const;
  /// A list of at least one of `choices`, none of them twice.
  Names some_of(const Names& choices, std::string_view noun) const;

  std::optional<Duration> duration_at(const std::string& key) const;
  std::optional<long long> integer_at(const std::string& key) const;

 private:
  Node(const Node& parent, const Json& value, std::string place);
  void expect(bool holds, std::string_view expected) const;

  std::shared_ptr<const Document> document_;
  const Json* value_;
  std::string place_;
  int line_ = 1;
  const Keys* keys_ = nullptr;
};

/// Requires `"version": 1`.
void read_version(const Node& root);

}  // namespace poolchaos
