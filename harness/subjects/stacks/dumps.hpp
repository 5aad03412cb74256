#pragma once

#include "harness/history/stack.hpp"

// Reading the stack dumps of the runtimes. What cannot be read is left out.
namespace poolchaos {

struct DumpedThread {
  /// The kernel's; 0 for a goroutine.
  int id = 0;
  std::vector<Frame> frames;
  /// Of a goroutine: whether an HTTP server started it, for a request.
  bool serves_a_request = false;
};

/// From `py-spy dump --json`.
std::vector<DumpedThread> python_threads(const std::string& dump);
/// From what a JVM prints on SIGQUIT, among any other output.
std::vector<DumpedThread> java_threads(const std::string& output);
/// Likewise; only those that wait for the network or in a select.
std::vector<DumpedThread> goroutines(const std::string& output);
/// From an Error's `stack`.
std::vector<Frame> node_frames(const std::string& stack);

/// Whether it is inside a well-known pool, waiting for a free connection.
bool waits_for_a_pool(const DumpedThread& thread);
/// Whether the goroutine waits inside a well-known Go client of that engine.
bool waits_in_client_of(const DumpedThread& goroutine, const std::string& engine);

}  // namespace poolchaos
