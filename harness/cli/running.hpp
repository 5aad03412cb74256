#pragma once

#include "harness/cli/arguments.hpp"
#include "harness/host/supervisor.hpp"

// What the commands that run scenarios share.
namespace poolchaos {

/// Adds the options that change a scenario and say where the outputs go.
void add_running_options(Arguments& arguments);
/// What those options ask of the operands.
Request request_from(const Arguments& arguments);

/// The options for a packet capture, which are among those, and `options` with what they ask for.
void add_capture_options(Arguments& arguments);
LabOptions with_capture(LabOptions options, const Arguments& arguments);

/// The warp clock's options, which are among those, and what they ask for.
void add_warp_options(Arguments& arguments);
WarpOptions warp_options(const Arguments& arguments);
/// For --kernel: a run on the host's kernel must not pass for a test of another.
void require_warp_clock(const std::vector<PlannedRun>& runs);

/// What --shard asks for: which part, from 1, and of how many.
std::pair<size_t, size_t> shard_from(const Arguments& arguments);
/// What --jobs asks for, or else one for each CPU.
size_t jobs_from(const Arguments& arguments);

/// The file that --junit names, if it names one. It is emptied at once, so that a place that cannot be
/// written is found before the runs, and an earlier result is never taken for theirs.
class JunitFile {
 public:
  explicit JunitFile(const Arguments& arguments);
  void write(const std::vector<RunReport>& reports) const;

 private:
  Path path_;
  Fd file_;
};

/// Throws if the report or one of the runs would replace a file of the user's, or `out` cannot be written.
void claim_outputs(const Path& out, const std::vector<PlannedRun>& runs);

/// Makes the runs, writes the reports that the options ask for, and returns the exit status.
int run_and_report(const Arguments& arguments, const Request& request, LabOptions options, size_t jobs);

/// For a program that asks for its own faults: those members, and the servers, names and kernel settings of
/// the one scenario that the operands may name. Its clock counts unless `members` has one.
Scenario open_scenario(const Arguments& arguments, const Json& members);

/// Takes the command that follows `--` off the words. It is empty if there is none.
Names take_command(Names& words);

/// A pool that stands for the program and arguments in `command`.
Pool program_pool(const Names& command);
/// One for `command`, or else for the service that the app in that file starts.
Pool program_pool(const Names& command, const Json& app, const Path& file);
/// Throws if its `requests` are still as `init` may leave them, empty.
void require_requests(const Json& app, const Path& file);
/// Throws unless the app has each dependency that --dependency names, or if --engine would change one.
Names dependencies_from(const Arguments& arguments, const Json& app);

}  // namespace poolchaos
