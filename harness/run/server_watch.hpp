#pragma once

#include <set>

#include "harness/checks/check.hpp"
#include "harness/run/lab.hpp"

namespace poolchaos {

/// Asks the servers what the pool's sessions are doing, when a check needs to know.
class ServerWatch {
 public:
  ServerWatch(Lab& lab, Needs needs) : lab_(lab), needs_(std::move(needs)) {}

  /// A caller has just given up on something: follow it until it is gone or every deadline has passed.
  void follow();
  bool idle() const { return due_.empty() && unanswered_ == 0; }

  /// SQL with a mark by which a sample names its operation.
  static std::string marked(const std::string& sql, long long operation);

 private:
  void arm();
  void sample();
  Json describe_busy(size_t server, const Rows& sessions);

  Lab& lab_;
  Needs needs_;
  std::set<Instant> due_;
  Instant last_followed_;
  Instant last_answered_;
  size_t unanswered_ = 0;
  bool found_work_ = false;
  EventLoop::Handle timer_;
};

}  // namespace poolchaos
