#include <fmt/format.h>

#include "harness/checks/evidence.hpp"

namespace poolchaos {
namespace {

/// The program ends by itself, with that status and in time.
class Exits : public Check {
 public:
  Exits(const CheckSpec& spec, const Scenario& scenario)
      : Check(spec),
        status_(spec.source.integer_at("status", 0, UINT8_MAX).value_or(0)),
        within_(spec.source.find("within") ? spec.source.at("within").positive_duration()
                                           : scenario.duration),
        is_program_(scenario.pools.front().is_program()) {}

  void add_needs(Needs& needs) const override {
    if (is_program_) needs.await_exit = std::max(needs.await_exit, within_);
  }

  Finding judge(const History& history) const override {
    if (!is_program_) return {Verdict::unknown, "this check is about a program; use `poolchaos exec`"};
    const auto& exit = history.driver_exit;
    if (!exit) {
      const std::string story =
          fmt::format("the program was still running after {}", describe(history.elapsed));
      if (history.elapsed < within_)
        return {Verdict::unknown,
                fmt::format("{} when the run ended, short of the limit of {}", story, describe(within_))};
      return {Verdict::fail,
              fmt::format("{}; expected status {} within {}", story, status_, describe(within_))};
    }
    const std::string story =
        fmt::format("the program {} after {}", exit->how, describe(std::max<Duration>(exit->at, 0s)));
    if (exit->status != status_)
      return {Verdict::fail, fmt::format("{}; expected status {}", story, status_)};
    return timing(took_at_most(history, 0s, exit->at, within_),
                  fmt::format("{}; the limit is {}", story, describe(within_)));
  }

 private:
  long long status_;
  Duration within_;
  bool is_program_;
};

}  // namespace

CheckKind exits_check() {
  return {"exits", {"status", "within"}, construct_check<Exits>};
}

}  // namespace poolchaos
