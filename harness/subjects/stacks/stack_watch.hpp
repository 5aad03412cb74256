#pragma once

#include "harness/lab/play/subject.hpp"
#include "harness/subjects/stacks/dumps.hpp"
#include "harness/subjects/stacks/socket_owner.hpp"

namespace poolchaos {

/// Has a Node.js service keep the stacks that a StackWatch looks for.
void preload_stack_recorder(const StackOptions& options, std::map<std::string, std::string>& variables);

/// Records what a service waits for, and where, once a request has been under way for `StackOptions::after`.
/// That request has failed its budget by then, so looking cannot change the verdict on it.
class StackWatch {
 public:
  StackWatch(const SubjectSite& site, Subject& subject);

  /// A JVM and Go print their stacks among the program's output.
  void read_output(std::string_view bytes);
  /// At the end of the workload. It looks no more.
  void stop();
  /// Waits for a dump that is under way. Go gives one only as it dies, so that is asked
  /// for now, if it `may_end_it`.
  void finish(bool may_end_it);

 private:
  struct Wait {
    uint16_t port;
    std::string statement;
  };

  void look();
  /// For the target's answers, the oldest first.
  std::vector<Wait> long_waits() const;
  void take_stacks();
  void record(const std::string& runtime, const std::vector<DumpedThread>& threads);
  void record(Stack stack) const;
  void ask_go();

  SubjectSite site_;
  Subject& subject_;
  const StackOptions& options_ = site_.job.options.stacks;
  Lab& lab_ = site_.lab;
  /// Those whose stacks have not come yet.
  std::vector<Wait> waits_;
  std::optional<SocketOwner> owner_;
  bool reads_output_ = false;
  bool was_hung_at_end_ = false;
  std::string dump_;
  std::optional<Reader> reader_;
  std::optional<Process> py_spy_;
  EventLoop::Handle timer_;
};

}  // namespace poolchaos
