#include "harness/judge/checks/check.hpp"

namespace poolchaos {
namespace {

/// The program ends by itself, with that status and in time.
class Exits : public Check {
 public:
  using Check::Check;

  void add_needs(Needs& needs) const override { needs.await_exit = std::max(needs.await_exit, within_); }

  Sight sight() const override { return Sight::exit; }

  Finding judge(const History& history) const override {
    const auto& exit = history.driver_exit;
    if (!exit) {
      const std::string story =
          fmt::format("the program was still running after {}", describe(history.elapsed));
      if (history.elapsed < within_)
        return {Verdict::unknown,
                fmt::format("{} when the run ended, short of the limit of {}", story, describe(within_))};
      Finding overdue = failure_at(
          within_, fmt::format("{}; expected status {} within {}", story, status_, describe(within_)));
      overdue.overrun = history.elapsed - within_;
      return overdue;
    }
    const std::string story =
        fmt::format("the program {} after {}", exit->how, describe(std::max<Duration>(exit->at, 0s)));
    if (exit->status != status_)
      return failure_at(exit->at, fmt::format("{}; expected status {}", story, status_));
    return in_time(history, 0s, exit->at, within_,
                   fmt::format("{}; the limit is {}", story, describe(within_)));
  }

 private:
  long long status_ = source_.at("status").integer();
  Duration within_ = source_.duration_at("within").value_or(scenario_.duration);
};

const KnownCheck kExits("exits", construct_check<Exits>);

}  // namespace
}  // namespace poolchaos
