#pragma once

#include "harness/job/job.hpp"
#include "harness/job/outbox.hpp"

namespace poolchaos {

/// What the supervisor tells a lab. A line with no job in it makes the loop throw EarlyEnd, and the channel's
/// end ends the process.
class Orders {
 public:
  /// Waits for the job.
  Orders(EventLoop& loop, Outbox& outbox, Fd channel, bool is_to_be_saved);

  /// Always the same object, so references to its members last. Those to what they hold end with the job.
  const Job& job() const { return *job_; }
  /// Does nothing on a machine that is not to be saved. Otherwise it returns once for each run from that
  /// machine, with that run's job.
  void offer_machine_for_saving();
  /// At the end of a run that may be reused: sends the files that the guest has looked at since.
  void send_files_seen();
  bool is_to_be_saved() const { return is_to_be_saved_; }
  bool is_restored() const { return is_restored_; }

 private:
  void on_line(std::string_view line);

  Outbox& outbox_;
  std::optional<Job> job_;
  bool awaits_job_ = true;
  bool is_to_be_saved_;
  bool has_offered_ = false;
  bool is_restored_ = false;
  LineSplitter lines_;
  Reader reader_;
};

}  // namespace poolchaos
