#include "harness/scenario/secrets/secret_search.hpp"

#include <algorithm>
#include <charconv>

#include "harness/base/json.hpp"

namespace poolchaos {
namespace {

constexpr std::string_view kEscapeMarks = "%\\";

/// Text with one kind of escape undone.
struct Unescaped {
  std::string bytes;
  /// For each byte, where in the original it begins and ends.
  std::vector<std::pair<size_t, size_t>> sources;
};

/// The length of the escape that the text begins with, and what it stands for. If it is none, one byte.
std::pair<size_t, std::string> read_escape(std::string_view text) {
  constexpr size_t kCodeUnit = 6;
  if (text.size() >= 3 && text[0] == '%') {
    unsigned char byte = 0;
    if (std::from_chars(text.data() + 1, text.data() + 3, byte, 16).ptr == text.data() + 3)
      return {3, std::string(1, static_cast<char>(byte))};
  } else if (text.size() >= 2 && text[0] == '\\') {
    if (std::isalnum(static_cast<unsigned char>(text[1])) == 0) return {2, std::string(1, text[1])};
    for (const size_t length : {text[1] == 'u' ? kCodeUnit : 2, 2 * kCodeUnit}) {
      const Json read = Json::parse('"' + std::string(text.substr(0, length)) + '"', nullptr, false);
      if (read.is_string()) return {length, read.get<std::string>()};
    }
  }
  return {1, std::string(1, text[0])};
}

Unescaped unescaped(std::string_view text, char mark) {
  Unescaped result;
  for (size_t at = 0; at < text.size();) {
    const auto [length, bytes] = read_escape(text.substr(at, text[at] == mark ? text.size() : 1));
    result.bytes += bytes;
    result.sources.resize(result.bytes.size(), {at, std::min(at + length, text.size())});
    at += length;
  }
  return result;
}

}  // namespace

SecretSearch::SecretSearch(Names wanted) : wanted_(std::move(wanted)) {
  std::ranges::sort(wanted_);
  wanted_.erase(std::unique(wanted_.begin(), wanted_.end()), wanted_.end());
  for (const std::string& each : wanted_) {
    first_bytes_.set(static_cast<unsigned char>(each[0]));
    longest_ = std::max(longest_, each.size());
  }
}

SecretSearch::Match SecretSearch::match_start(std::string_view text) const {
  Match match;
  if (!first_bytes_[static_cast<unsigned char>(text[0])]) return match;
  std::ranges::subrange candidates(wanted_);
  for (size_t at = 0; at < text.size() && !candidates.empty(); ++at) {
    candidates = std::ranges::equal_range(
        candidates, static_cast<unsigned char>(text[at]), {},
        [at](const std::string& each) { return static_cast<unsigned char>(each[at]); });
    if (candidates.empty() || candidates.front().size() > at + 1) continue;
    match.length = at + 1;
    candidates.advance(1);
  }
  match.is_cut_off = !candidates.empty();
  return match;
}

std::vector<bool> SecretSearch::cover(std::string_view text) const {
  return empty() ? std::vector<bool>(text.size()) : cover_through(text, 2);
}

std::vector<bool> SecretSearch::cover_through(std::string_view text, int layers) const {
  // Matches may overlap. Looking inside a long one as well could take quadratic time.
  constexpr size_t kLongestOverlap = 64;
  std::vector<bool> covered(text.size());
  const auto mark_from = [&](size_t begin, size_t end) {
    std::fill(covered.begin() + static_cast<long>(begin), covered.begin() + static_cast<long>(end), true);
  };
  for (size_t at = 0; at < text.size();) {
    const size_t length = match_start(text.substr(at)).length;
    if (length > 0) mark_from(at, at + length);
    at += length > kLongestOverlap ? length - kLongestOverlap : 1;
  }
  for (const char mark : layers > 0 ? kEscapeMarks : "") {
    if (text.find(mark) == std::string_view::npos) continue;
    const Unescaped plain = unescaped(text, mark);
    if (plain.bytes.size() == text.size()) continue;
    const std::vector<bool> inner = cover_through(plain.bytes, layers - 1);
    for (size_t i = 0; i < inner.size(); ++i) {
      if (inner[i]) mark_from(plain.sources[i].first, plain.sources[i].second);
    }
  }
  return covered;
}

size_t SecretSearch::unfinished_in(std::string_view text) const {
  for (size_t length = std::min(text.size(), longest_); length > 0; --length) {
    if (match_start(text.substr(text.size() - length)).is_cut_off) return length;
  }
  return 0;
}

Names readings_of(std::string_view text) {
  Names readings{std::string(text)};
  for (const char mark : kEscapeMarks) {
    if (text.find(mark) != std::string_view::npos) readings.push_back(unescaped(text, mark).bytes);
  }
  return readings;
}

}  // namespace poolchaos
