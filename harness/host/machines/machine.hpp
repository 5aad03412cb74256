#pragma once

#include "harness/host/machines/warp/kernel.hpp"
#include "harness/job/job.hpp"
#include "harness/os/process.hpp"

namespace poolchaos {

struct WarpOptions {
  /// The distribution's stock kernel if there is none.
  std::optional<Kernel> kernel;
  /// The most wall time that a boot or a run may take.
  Duration wall_limit = 15min;
  /// Neither start from a saved machine, nor save one.
  bool is_cold = false;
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
  /// Its guest has sent kSaveNow. This returns what goes down the channel ahead of the job, which is sent
  /// again.
  virtual std::string save(std::string_view /*files_seen*/) { return ""; }
  /// All that the lab sent in an earlier run of this very job, if that may be reused and none of its files
  /// has changed. The machine then need not start.
  virtual std::optional<std::string> earlier_output() const { return std::nullopt; }
  /// Keeps this run's for that. `files_seen` is what the lab sent as kFilesSeen.
  virtual void keep_output(const std::string& /*output*/, const std::string& /*files_seen*/) {}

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
/// Fetches a kernel and boots it, unless the cache has done so. It goes on from a machine that was saved for
/// such a job, or else saves one.
std::unique_ptr<Machine> warp_machine(const WarpOptions& options, const Job& job);
/// Only the fetching and the boot. It returns the snapshot of the booted guest.
Path boot_warp_guest(const WarpOptions& options);

}  // namespace poolchaos
