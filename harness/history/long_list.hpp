#pragma once

#include <algorithm>
#include <deque>
#include <memory>
#include <ranges>

#include "harness/os/spill.hpp"

namespace poolchaos {

/// A list in a Spill, which takes little memory however long it is. References to its items stay valid.
/// They are never destroyed, so they may own nothing outside the Spill. A copy is in ordinary memory.
template <typename Item>
class LongList {
 public:
  explicit LongList(std::shared_ptr<Spill> spill) : spill_(std::move(spill)), items_(spill_.get()) {}
  LongList(const LongList&) = default;
  LongList(LongList&&) = default;  // NOLINT(performance-noexcept-move-constructor): a deque's can throw.
  ~LongList() {
    // Forgetting the items saves bringing each back into memory to destroy it.
    if (items_.get_allocator().resource() == spill_.get()) std::construct_at(&items_);
  }

  Item& push_back(const Item& item) { return items_.emplace_back(item); }
  Item& push_back(Item&& item) { return items_.emplace_back(std::move(item)); }
  size_t size() const { return items_.size(); }
  const Item& back() const { return items_.back(); }

  /// For an item that is still changing, and so is in use anyway.
  Item& edit(size_t index) { return items_.at(index); }

  const Item& at(size_t index) const {
    const size_t before = std::exchange(last_looked_up_, index);
    spill_->note_use((std::max(index, before) - std::min(index, before)) * kBytesOfAStep);
    return items_.at(index);
  }

  /// A random-access view.
  auto all() const {
    return items_ | std::views::transform([this](const Item& item) -> const Item& {
             spill_->note_use(kBytesOfAStep);
             return item;  // NOLINT(bugprone-return-const-ref-from-parameter): it is in the deque.
           });
  }

  /// Stable. It ends the validity of references.
  template <typename Key>
  void sort_by(Key Item::* key) {
    std::vector<std::pair<Key, long>> order;
    order.reserve(size());
    const auto unsorted = all();
    for (const Item& item : unsorted) order.emplace_back(item.*key, order.size());
    std::ranges::sort(order);
    std::pmr::deque<Item> sorted(items_.get_allocator());
    for (const auto& place : order) sorted.push_back(unsorted[place.second]);
    items_.swap(sorted);
  }

 private:
  /// About an item and what it owns. The kernel brings in the neighbours of those that are visited too.
  static constexpr size_t kBytesOfAStep = 256;

  const std::shared_ptr<Spill> spill_;
  std::pmr::deque<Item> items_;
  mutable size_t last_looked_up_ = 0;
};

}  // namespace poolchaos
