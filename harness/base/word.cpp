#include "harness/base/word.hpp"

#include <array>
#include <mutex>
#include <unordered_map>

#include "harness/base/error.hpp"

namespace poolchaos {
namespace {

/// An entry never changes once a Word has its index, so reading needs no lock.
std::array<const std::string*, UINT16_MAX> word_texts;

uint16_t intern(std::string_view text) {
  static std::mutex mutex;
  static std::unordered_map<std::string, uint16_t> indices;
  const std::lock_guard lock(mutex);
  if (indices.size() + 1 == word_texts.size())
    throw Error("there are over {} different names", indices.size());
  const auto [entry, is_new] = indices.try_emplace(std::string(text), indices.size() + 1);
  if (is_new) word_texts.at(entry->second) = &entry->first;
  return entry->second;
}

}  // namespace

Word::Word(std::string_view text) : index_(text.empty() ? 0 : intern(text)) {}

const std::string& Word::text() const {
  static const std::string kEmpty;
  return index_ == 0 ? kEmpty : *word_texts[index_];
}

}  // namespace poolchaos
