#include <fmt/format.h>

#include "harness/judge/fault_hits.hpp"

namespace poolchaos {
namespace {

void add_notes_on_opening(const History& history, Names& notes) {
  constexpr Duration kWorthANote = 1s;
  if (!history.opening) return;
  const Opening& opening = *history.opening;
  const Duration length = opening.ended.value_or(history.elapsed) - opening.began;
  if (!opening.ended) {
    notes.push_back(fmt::format("the pool was still opening after {}, when the run ended", describe(length)));
  } else if (opening.failed) {
    notes.push_back(fmt::format("the pool failed to open, after {}", describe(length)));
  } else if (length > kWorthANote && std::ranges::any_of(history.connections, [&](const auto& each) {
               return history.hit_during(each.second, opening.began, *opening.ended) != nullptr;
             })) {
    notes.push_back(fmt::format("the pool met a fault while it opened, and took {}", describe(length)));
  }
}

}  // namespace

Names notes_on(const History& history, const std::vector<Impact>& impacts) {
  Names notes;
  // A run that broke off may not have counted what its faults hit.
  if (history.was_cut_short()) return notes;
  for (const Impact& impact : impacts) {
    if (!impact.remark.empty()) notes.push_back(impact.remark);
  }
  add_notes_on_opening(history, notes);

  return notes;
}

}  // namespace poolchaos
