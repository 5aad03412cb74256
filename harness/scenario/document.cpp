#include "harness/scenario/document.hpp"

#include <algorithm>
#include <mutex>
#include <set>
#include <sstream>

#include "harness/base/error.hpp"
#include "harness/base/passwords.hpp"

namespace poolchaos {
namespace {

constexpr size_t kDeepestNesting = 64;
constexpr uintmax_t kLargestInput = 4 << 20;

std::mutex inputs_mutex;
std::set<Path> inputs_read;

/// Follows the parser through the text, noting where each value stands.
class PlaceTracker {
 public:
  PlaceTracker(std::string_view text, std::istream& input, Document& document)
      : text_(text), input_(input), document_(document) {}

  void follow(Json::parse_event_t event, const Json& parsed) {
    using Event = Json::parse_event_t;
    if (event == Event::key) return enter_key(parsed.get<std::string>());
    if (event == Event::object_end || event == Event::array_end) return open_.pop_back();

    if (!open_.empty() && open_.back().is_array)
      place_ = place_of_item(open_.back().place, open_.back().items++);
    document_.lines.try_emplace(place_, line());
    if (event == Event::value) return;
    if (open_.size() == kDeepestNesting) {
      throw Error("{}:{}: nested more than {} deep", document_.file.string(), line(), kDeepestNesting);
    }
    open_.push_back({place_, event == Event::array_start});
  }

  /// The line of the last character read but one: the parser reads one past a number.
  int line() {
    const auto read = static_cast<size_t>(input_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    for (; counted_ + 1 < read; ++counted_) line_ += text_[counted_] == '\n' ? 1 : 0;
    return line_;
  }

 private:
  struct Container {
    std::string place;
    bool is_array;
    size_t items = 0;
    std::map<std::string, int> key_lines;
  };

  void enter_key(const std::string& key) {
    place_ = place_of_key(open_.back().place, key);
    const auto [first, is_new] = open_.back().key_lines.try_emplace(key, line());
    if (!is_new) {
      throw Error("{}:{}: {}: duplicate key \"{}\"; it is also on line {}", document_.file.string(), line(),
                  place_, key, first->second);
    }
    document_.lines[place_] = line();
  }

  std::string_view text_;
  std::istream& input_;
  Document& document_;
  std::vector<Container> open_;
  std::string place_;
  size_t counted_ = 0;
  int line_ = 1;
};

}  // namespace

std::shared_ptr<Document> Document::parse(std::string_view text, const Path& file) {
  auto document = std::make_shared<Document>(Document{.file = file});
  // The parser would take it for the end.
  if (const size_t nul = text.find('\0'); nul != std::string_view::npos) {
    throw Error(
        "{}:{}: not valid UTF-8 JSON: there is a NUL byte, as in a damaged file or one saved as UTF-16",
        file.string(), 1 + std::ranges::count(text.substr(0, nul), '\n'));
  }
  std::istringstream input{std::string(text)};
  PlaceTracker tracker(text, input, *document);
  const auto follow = [&](int /*depth*/, Json::parse_event_t event, const Json& parsed) {
    tracker.follow(event, parsed);
    return true;
  };
  try {
    document->root = Json::parse(input, follow, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& problem) {
    std::string_view cause = problem.what();
    // What the parser last read may be a password, and broken text does not show where that ends.
    if (mentions_a_secret(text)) cause = cause.substr(0, cause.find("; last read"));
    throw Error("{}:{}: not valid UTF-8 JSON: {}", file.string(), tracker.line(),
                cause.substr(cause.find("] ") + 2));
  }
  return document;
}

std::shared_ptr<Document> Document::load(const Path& file) {
  return parse(read_input(file), file);
}

std::string read_input(const Path& file) {
  if (is_regular_file(file)) {
    const std::lock_guard lock(inputs_mutex);
    inputs_read.insert(canonical(file));
  }
  std::string text = read_file(file, kLargestInput + 1);
  if (text.size() > kLargestInput)
    throw Error("{}: larger than the limit of {} MiB", file.string(), kLargestInput >> 20);
  return text;
}

bool was_read_as_input(const Path& file) {
  const std::lock_guard lock(inputs_mutex);
  return inputs_read.contains(weakly_canonical(file));
}

std::shared_ptr<Document> Document::of(Json root, const Path& shown_as) {
  return std::make_shared<Document>(Document{.file = shown_as, .root = std::move(root), .is_resolved = true});
}

std::string place_of_key(const std::string& parent, const std::string& key) {
  return parent.empty() ? key : parent + "." + key;
}

std::string place_of_item(const std::string& parent, size_t index) {
  return fmt::format("{}[{}]", parent, index);
}

}  // namespace poolchaos
