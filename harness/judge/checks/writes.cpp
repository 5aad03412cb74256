#include "harness/judge/checks/writes.hpp"

#include <algorithm>

namespace poolchaos {
namespace {

/// From the operation that decides a write: the write itself, or its transaction's commit.
Belief belief_from(const Operation& deciding) {
  if (deciding.succeeded()) return Belief::acknowledged;
  return deciding.error && deciding.error->is_refusal() ? Belief::not_written : Belief::in_doubt;
}

}  // namespace

std::map<int, Write> writes_of(const Call& call) {
  std::map<int, Write> writes;
  for (auto write = call.operations.begin(); write != call.operations.end(); ++write) {
    if (write->tag == 0) continue;
    const Operation* deciding = &*write;
    if (write->in_transaction) {
      const auto ending = std::find_if(write, call.operations.end(), [&](const Operation& later) {
        return later.slot == write->slot &&
               contains({"commit", "rollback", "release", "abandon"}, later.op.text());
      });
      const auto rolled_it_back = [&](const Firing& firing) {
        return firing.layer == "transaction" && firing.at > write->start && firing.at < ending->start &&
               ending->error;
      };
      const bool was_committed = ending != call.operations.end() && ending->op == "commit" &&
                                 std::ranges::none_of(call.fired, rolled_it_back);
      deciding = was_committed ? &*ending : nullptr;
    }
    const Belief belief = deciding != nullptr ? belief_from(*deciding) : Belief::not_written;
    if (belief >= writes[write->tag].belief) writes[write->tag] = {belief, write->server, deciding};
  }
  return writes;
}

}  // namespace poolchaos
