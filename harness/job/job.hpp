#pragma once

#include "harness/job/engines/engine.hpp"
#include "harness/scenario/scenario.hpp"

namespace poolchaos {

inline constexpr const char* kProgramLog = "program.log";

struct LabOptions {
  bool pcap = false;
  /// A pool that its library cannot express is skipped, and is no error.
  bool skip_unsupported = false;
  /// How long servers and the driver may take to become ready.
  Duration start_limit = 30s;
  /// Whether a program gets our standard input, on the real clock.
  bool passes_input = false;
  /// Whether the program is a shell, from which faults are added.
  bool by_hand = false;
};

/// All that the lab is told: one resolved scenario with one pool, and where this machine keeps the programs.
struct Job {
  Scenario scenario;
  LabOptions options;
  Needs needs;
  Names driver_command;
  Installation installation;
  int repeat = 0;
  /// The machine's pid_max, which a PID namespace does not show.
  long long process_ids = 0;

  std::string to_line() const;
  static Job from_line(std::string_view line);
};

}  // namespace poolchaos
