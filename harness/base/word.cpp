#include "harness/base/word.hpp"

#include <mutex>
#include <unordered_map>

#include "harness/base/error.hpp"

namespace poolchaos {
namespace {

const std::string kNoWord;

}  // namespace

std::array<const std::string*, UINT16_MAX> Word::texts_{&kNoWord};

uint16_t Word::intern(std::string_view text) {
  static std::mutex mutex;
  static std::unordered_map<std::string, uint16_t> indices;
  const std::lock_guard lock(mutex);
  if (indices.size() + 1 == texts_.size()) throw Error("there are over {} different names", indices.size());
  const auto [entry, is_new] = indices.try_emplace(std::string(text), indices.size() + 1);
  if (is_new) texts_.at(entry->second) = &entry->first;
  return entry->second;
}

Word::Word(std::string_view text) {
  if (text.empty()) return;
  // Most have been seen just before, and need neither the lock nor a full hash.
  thread_local std::array<uint16_t, 256> recent;
  uint16_t& guess = recent[(text.size() * 31 + static_cast<unsigned char>(text.front()) +
                            static_cast<unsigned char>(text.back())) %
                           recent.size()];
  if (!is_same_text(*texts_[guess], text)) guess = intern(text);
  index_ = guess;
}

}  // namespace poolchaos
