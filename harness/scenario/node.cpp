#include "harness/scenario/node.hpp"

#include "harness/base/error.hpp"
#include "harness/base/passwords.hpp"
#include "harness/os/tools.hpp"

namespace poolchaos {

Node::Node(std::shared_ptr<const Document> document)
    : document_(std::move(document)), value_(&document_->root) {}

Node::Node(const Node& parent, const Json& value, std::string place)
    : document_(parent.document_), value_(&value), place_(std::move(place)) {
  // What a parameter put here has no line of its own.
  const auto line = document_->lines.find(place_);
  line_ = line == document_->lines.end() ? parent.line_ : line->second;
}

std::string Node::where() const {
  return fmt::format("{}{}{}{}", file().string(), document_->is_resolved ? "" : fmt::format(":{}", line_),
                     place_.empty() ? "" : ": ", place_);
}

void Node::fail(std::string_view cause) const {
  std::string shown(cause);
  for (const std::string& secret : document_->secrets) {
    const std::string quoted = to_text(secret);
    if (secret.size() >= kShortestToSearchFor)
      shown = replaced(replaced(shown, secret, kHidden), quoted.substr(1, quoted.size() - 2), kHidden);
  }
  throw BadValue(where(), place_, hide_passwords(shown));
}

void Node::expect(bool holds, std::string_view expected) const {
  if (holds) return;
  const std::string found = value_->is_object()  ? "an object"
                            : value_->is_array() ? "a list"
                                                 : to_text(*value_);
  fail(fmt::format("expected {}, but found {}", expected, found));
}

void Node::allow(const Names& keys) const {
  for (const auto& [key, value] : members()) {
    if (!contains(keys, key)) value.fail(fmt::format("unknown key \"{}\"; {}", key, suggest(key, keys)));
  }
}

Node Node::with(const Keys& keys, const Keys& more) const {
  Names names = names_of(more);
  for (const Key& key : keys) names.push_back(key.name);
  allow(names);
  for (const Keys* some : {&more, &keys}) {
    for (const Key& key : *some) {
      if (key.is_required() || value_->contains(key.name)) key.type.read(at(key.name));
    }
  }
  Node known = *this;
  known.keys_ = &keys;
  return known;
}

std::optional<Node> Node::find(const std::string& key) const {
  expect(value_->is_object(), "an object");
  const auto found = value_->find(key);
  if (found == value_->end()) return std::nullopt;
  return Node(*this, *found, place_of_key(place_, key));
}

Node Node::at(const std::string& key) const {
  if (auto found = find(key)) return *found;
  if (keys_ != nullptr && named(*keys_, key).has_fallback())
    return {*this, named(*keys_, key).fallback, place_of_key(place_, key)};
  fail(fmt::format("\"{}\" is missing", key));
}

std::vector<std::pair<std::string, Node>> Node::members() const {
  expect(value_->is_object(), "an object");
  std::vector<std::pair<std::string, Node>> members;
  for (const auto& [key, value] : value_->items()) {
    members.emplace_back(key, Node(*this, value, place_of_key(place_, key)));
  }
  return members;
}

std::vector<Node> Node::items() const {
  expect(value_->is_array(), "a list");
  std::vector<Node> items;
  for (const Json& item : *value_) items.push_back(Node(*this, item, place_of_item(place_, items.size())));
  return items;
}

std::vector<Node> Node::some_items() const {
  std::vector<Node> found = items();
  if (found.empty()) fail("the list is empty");
  return found;
}

std::string Node::text() const {
  expect(value_->is_string(), "text in quotes");
  return value_->get<std::string>();
}

std::string Node::name() const {
  constexpr size_t kLongestName = 200;
  std::string found = text();
  if (found.empty() || found.size() > kLongestName || printable(found) != found ||
      found.find_first_of("\n\t") != std::string::npos) {
    fail(fmt::format("a name is one line of 1 to {} bytes", kLongestName));
  }
  return found;
}

std::string Node::key_as_name(const std::string& key) const {
  if (key.empty() || printable(key) != key || key.find('\n') != std::string::npos)
    fail("a name is one line of text");
  return key;
}

Names Node::texts() const {
  Names found;
  for (const Node& item : value_->is_string() ? std::vector{*this} : items()) found.push_back(item.text());
  return found;
}

Names Node::command(const Path& folder) const {
  Names words = texts();
  const std::string program = words[0];
  if (document_->is_resolved) return words;
  const bool is_path = program.find('/') != std::string::npos;
  std::vector<Path> also = cached_tool_folders();
  also.emplace_back("/usr/sbin");
  const auto found = is_path ? (folder.empty() ? absolute(file()).parent_path() : folder) / program
                             : find_program(program, also);
  if (!found || ::access(found->c_str(), X_OK) != 0) {
    fail(fmt::format("no such program \"{}\"{}", is_path ? found->string() : program,
                     is_path ? ", or it is not executable" : " on PATH"));
  }
  words[0] = found->lexically_normal();
  return words;
}

bool Node::flag() const {
  expect(value_->is_boolean(), "true or false");
  return value_->get<bool>();
}

long long Node::integer(long long least, long long most) const {
  const bool fits = value_->is_number_integer() && value_->get<double>() >= static_cast<double>(least) &&
                    value_->get<double>() <= static_cast<double>(most);
  expect(fits, fmt::format("a whole number from {} to {}", least, most));
  return value_->get<long long>();
}

Duration Node::duration() const {
  if (value_->is_number()) fail(fmt::format(R"({0} has no unit; write "{0}ms" or "{0}s")", to_text(*value_)));
  expect(value_->is_string(), "a duration such as \"2s\"");
  try {
    return parse_duration(text());
  } catch (const Error& problem) {
    fail(problem.what());
  }
}

Duration Node::positive_duration() const {
  const Duration found = duration();
  if (found < 1ms) fail("must be at least 1ms");
  return found;
}

std::string Node::one_of(const Names& choices, std::string_view noun) const {
  std::string found = text();
  if (!contains(choices, found))
    fail(fmt::format("no such {} \"{}\"; {}", noun, found, suggest(found, choices)));
  return found;
}

Names Node::some_of(const Names& choices, std::string_view noun) const {
  Names found;
  for (const Node& item : some_items()) {
    if (contains(found, item.one_of(choices, noun)))
      item.fail(fmt::format("\"{}\" is listed twice", item.text()));
    found.push_back(item.text());
  }
  return found;
}

std::optional<Duration> Node::duration_at(const std::string& key) const {
  if (const auto found = find(key)) return found->duration();
  return std::nullopt;
}

std::optional<long long> Node::integer_at(const std::string& key) const {
  if (const auto found = find(key)) return found->integer();
  return std::nullopt;
}

void read_version(const Node& root) {
  const auto version = root.find("version");
  if (!version) root.fail(R"("version" is missing; start the file with "version": 1)");
  if (version->json() != 1) {
    version->fail(fmt::format("this poolchaos reads version 1, not {}", to_text(version->json())));
  }
}

}  // namespace poolchaos
