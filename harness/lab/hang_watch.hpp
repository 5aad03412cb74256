#pragma once

#include "harness/lab/play/subject.hpp"

namespace poolchaos {

/// Runs a scenario's `on_hang` command, once, when a call has been under way for that long, and records its
/// output.
class HangWatch {
 public:
  HangWatch(const HangCommand& spec, const Scenario& scenario, Lab& lab, Subject& subject);

  bool idle() const { return !process_ || !process_->running(); }
  /// Starts nothing more, and waits for the command if it is running.
  void finish();

 private:
  void look();
  void launch();
  void record(const std::string& how);

  const HangCommand& spec_;
  const Scenario& scenario_;
  Lab& lab_;
  Subject& subject_;
  Names command_;
  Instant began_;
  std::string output_;
  std::optional<Reader> reader_;
  std::optional<Process> process_;
  EventLoop::Handle timer_;
};

}  // namespace poolchaos
