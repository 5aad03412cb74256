#pragma once

#include "harness/subjects/pool/pool_player.hpp"

namespace poolchaos {

/// After the workload, it borrows from the pool within a limit, and gives nothing back. Replies may come
/// late, so it lives in a shared_ptr.
class LastBorrower : public std::enable_shared_from_this<LastBorrower> {
 public:
  LastBorrower(Lab& lab, Driver& driver, const PoolPlayer& player)
      : lab_(lab), driver_(driver), player_(player) {}

  /// Borrows `wanted` connections at once, and records how many came within `limit`.
  void probe_capacity(int wanted, Duration limit);
  /// Borrows until the pool has lent each open connection that it was given back, or has no more to lend, and
  /// records those that it withheld. `max_size` is 0 if there is none.
  void probe_reuse(int max_size);

 private:
  void borrow();
  /// Those that are open and not lent, and on which no packet has passed since the first borrow.
  std::set<int> withheld() const;

  Lab& lab_;
  Driver& driver_;
  const PoolPlayer& player_;
  Instant began_ = now();
  int asked_ = 0;
  int answered_ = 0;
  int borrowed_ = 0;
  std::set<int> lent_;
  std::optional<std::string> error_;
};

}  // namespace poolchaos
