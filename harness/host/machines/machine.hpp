#pragma once

#include "harness/host/machines/warp/kernel.hpp"
#include "harness/os/process.hpp"

namespace poolchaos {

struct WarpOptions {
  /// The distribution's stock kernel if there is none.
  std::optional<Kernel> kernel;
  /// The most wall time that a boot or a run may take.
  Duration wall_limit = 15min;
};

/// Where a lab runs. It starts one lab, which ends no later than it does.
class Machine {
 public:
  virtual ~Machine() = default;

  /// Gives back the lab's channel. The lab also gets `descriptors`, as far as the machine can pass them on.
  Fd start(EventLoop& loop, std::map<int, int> descriptors);
  bool running() const { return process_->running(); }

  /// Goes down the channel ahead of the job.
  virtual std::string preface() const { return ""; }
  /// Whether it has a clock of its own. Such a one does not stop by itself, since that could lose output.
  virtual bool skips_time() const = 0;
  /// The file for what it prints.
  virtual std::string log_name() const = 0;
  /// The most wall time for a lab that is to take `planned`.
  virtual Duration limit(Duration planned) const = 0;
  /// For a lab that got as far as `reached`, and then stopped or outran the limit.
  virtual std::string describe_breakdown(Duration reached) const = 0;

 protected:
  Command command_;
  std::optional<Process> process_;
};

std::unique_ptr<Machine> namespace_machine();
/// Fetches a kernel and boots it, unless the cache has done so.
std::unique_ptr<Machine> warp_machine(const WarpOptions& options);

}  // namespace poolchaos
