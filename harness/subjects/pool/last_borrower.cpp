#include "harness/subjects/pool/last_borrower.hpp"

namespace poolchaos {

void LastBorrower::borrow() {
  driver_.request({{"op", "acquire"}, {"worker", player_.workers_used() + asked_++}, {"slot", 0}},
                  [this, keep = shared_from_this()](const Json& reply) {
                    ++answered_;
                    if (reply.at("ok")) {
                      ++borrowed_;
                      if (const TrackedConnection* connection = lab_.connection_in(reply))
                        lent_.insert(connection->id);
                    } else if (!error_) {
                      error_ = reply.at("error").at("message");
                    }
                  });
}

void LastBorrower::probe_capacity(int wanted, Duration limit) {
  while (asked_ < wanted) borrow();
  lab_.loop.run_until([this] { return answered_ == asked_; }, limit);
  lab_.recorder.record("capacity_probe", {{"asked_s", lab_.recorder.seconds(began_)},
                                          {"wanted", wanted},
                                          {"borrowed", borrowed_},
                                          {"in_use", player_.connections_in_use()},
                                          {"error", or_null(error_)}});
}

std::set<int> LastBorrower::withheld() const {
  lab_.observer.catch_up();
  std::set<int> found;
  for (const auto& [id, connection] : lab_.observer.flows().open()) {
    if (player_.given_back().contains(id) && !lent_.contains(id) && connection->last_packet < began_)
      found.insert(id);
  }
  return found;
}

void LastBorrower::probe_reuse(int max_size) {
  constexpr Duration kTimeToLendAnIdleOne = 2s;
  // A pool that keeps topping up its idle connections may lend those first, until it is full.
  constexpr int kMostNewOnes = 100;
  const int most =
      std::min(max_size > 0 ? max_size : INT_MAX, static_cast<int>(withheld().size()) + kMostNewOnes);
  while (asked_ < most && borrowed_ == asked_ && !withheld().empty()) {
    borrow();
    lab_.loop.run_until([this] { return answered_ == asked_; }, kTimeToLendAnIdleOne);
  }
  lab_.recorder.record("reuse_probe", {{"borrowed", borrowed_}, {"withheld", withheld()}});
}

}  // namespace poolchaos
