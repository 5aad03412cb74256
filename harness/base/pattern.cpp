#include "harness/base/pattern.hpp"

#include <re2/re2.h>

#include "harness/base/error.hpp"

namespace poolchaos {

Pattern::Pattern(const std::string& expression) : compiled_(std::make_shared<RE2>(expression, RE2::Latin1)) {
  if (!compiled_->ok())
    throw std::logic_error(fmt::format("the pattern {} is wrong: {}", expression, compiled_->error()));
}

bool Pattern::matches(std::string_view text) const {
  return RE2::FullMatch(text, *compiled_);
}

bool Pattern::is_in(std::string_view text) const {
  return RE2::PartialMatch(text, *compiled_);
}

Match Pattern::find(std::string_view text, size_t from) const {
  std::vector<re2::StringPiece> groups(1 + compiled_->NumberOfCapturingGroups());
  Match match;
  if (from > text.size() || !compiled_->Match(text, from, text.size(), RE2::UNANCHORED, groups.data(),
                                              static_cast<int>(groups.size())))
    return match;
  for (const re2::StringPiece& group : groups) {
    match.groups.emplace_back(group.begin(), group.end());
    match.starts.push_back(group.data() == nullptr ? std::string::npos : group.data() - text.data());
  }
  return match;
}

std::vector<Match> Pattern::find_all(std::string_view text) const {
  std::vector<Match> matches;
  for (Match match = find(text); match;
       match = find(text, match.starts[0] + std::max<size_t>(match[0].size(), 1)))
    matches.push_back(match);
  return matches;
}

std::string Pattern::replace(std::string text, const std::string& rewrite) const {
  RE2::GlobalReplace(&text, *compiled_, rewrite);
  return text;
}

}  // namespace poolchaos
