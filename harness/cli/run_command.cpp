#include <fcntl.h>

#include <iostream>
#include <sstream>

#include "harness/base/error.hpp"
#include "harness/cli/arguments.hpp"
#include "harness/cli/commands.hpp"
#include "harness/results/publish.hpp"
#include "harness/run/batch.hpp"
#include "reports/comparison_text.hpp"
#include "reports/junit.hpp"
#include "reports/terminal.hpp"

namespace poolchaos {
namespace {

Arguments run_arguments() {
  Arguments arguments(
      "Usage: poolchaos run SCENARIO|DIR... [OPTIONS]\n\n"
      "Runs each scenario with each of its pools, every time in a fresh private network, and judges the "
      "result.",
      "Exit status, the first that applies:\n"
      "  2  bad input, or a run could not start or go on\n"
      "  1  a check came out otherwise than expected\n"
      "  3  a check is unknown, or everything was skipped\n"
      "  0  everything came out as expected\n\n"
      "Examples:\n"
      "  poolchaos run scenarios/basics\n"
      "  poolchaos run scenarios/basics/silent-drop.json --pool my-pool.json --junit results.xml");
  arguments.repeatable("pool", "FILE",
                       "run this pool instead of the scenarios' own, expecting no failure; repeatable");
  arguments.option(
      "driver", "FILE",
      "run the scenarios' own pools on this pool file's driver, skipping what it cannot express");
  arguments.repeatable("set", "NAME=VALUE", "override one of a scenario's params; repeatable");
  arguments.option("expect", "FILE", "known failures: checks that must fail, by scenario and pool");
  arguments.option("engine", "NAME",
                   "use mariadb, mysql or postgresql; skips scenarios with SQL or settings for another");
  arguments.option("clock", "real|warp",
                   "use this clock instead of the scenarios' own; warp skips idle time");
  arguments.repeatable(
      "sweep", "KEY=A,B,...",
      "run each pool with each of these values, as in timeouts.socket=1s,5s,none, and compare; repeatable");
  arguments.option("repeat", "N", "make each run N times, and show the spread and any flaky verdict");
  arguments.option("jobs", "N", "make N runs at once (default: 1)");
  arguments.option("shard", "I/N", "make only every Nth run, beginning with the Ith");
  arguments.option("out", "DIR", "write each run to DIR/SCENARIO/POOL (default: poolchaos-out)");
  arguments.option("junit", "FILE", "also write the verdicts as JUnit XML");
  arguments.flag("pcap", "also write each run's packets to capture.pcap, for Wireshark");
  arguments.option("seed", "N", "use this seed instead of the scenarios' own");
  arguments.option("start-limit", "TIME", "how long a server or driver may take to start (default: 30s)");
  arguments.option("kernel", "FILE", "warp clock: boot this kernel image instead of the distribution's");
  arguments.option("modules", "DIR",
                   "warp clock: that kernel's modules (default: ../lib/modules/RELEASE from it)");
  arguments.option("wall-limit", "TIME", "warp clock: the most real time that a run may take (default: 15m)");
  return arguments;
}

Request request_from(const Arguments& arguments) {
  const Names pools = arguments.list("pool");
  Request request{.inputs = {arguments.operands().begin(), arguments.operands().end()},
                  .pool_files = {pools.begin(), pools.end()},
                  .overrides = arguments.assignments("set"),
                  .seed = arguments.integer("seed", 0, kLargestSeed),
                  .clock = arguments.choice("clock", kClocks),
                  .engine = arguments.choice("engine", engine_names()),
                  .sweeps = arguments.list("sweep"),
                  .repeats = static_cast<int>(arguments.integer("repeat", 1, 10000).value_or(1)),
                  .out = arguments.text("out").value_or("poolchaos-out")};
  if (const auto driver = arguments.text("driver")) request.driver = load_pool(*driver, Json::object());
  if (const auto expect = arguments.text("expect")) request.expectations = Node(Document::load(*expect));
  if (const auto shard = arguments.text("shard")) {
    std::istringstream text(*shard);
    char slash = 0;
    if (!(text >> request.shard >> slash >> request.shards) || slash != '/' || !text.eof() ||
        request.shard < 1 || request.shard > request.shards || shard->find('-') != std::string::npos) {
      throw Error("--shard {}: expected I/N with I from 1 to N, such as 2/4", *shard);
    }
  }
  return request;
}

WarpOptions warp_options(const Arguments& arguments) {
  WarpOptions warp;
  warp.wall_limit = arguments.duration("wall-limit").value_or(warp.wall_limit);
  if (const auto image = arguments.text("kernel"))
    warp.kernel = own_kernel(*image, arguments.text("modules"));
  if (!warp.kernel && arguments.has("modules")) throw Error("--modules goes with --kernel");
  return warp;
}

/// A run on the host's kernel must not pass for a test of another.
void require_warp_clock(const std::vector<PlannedRun>& runs) {
  for (const PlannedRun& run : runs) {
    if (run.scenario && run.scenario->clock != "warp") {
      throw Error("--kernel needs the warp clock, and {} runs on the real one; add --clock warp",
                  run.scenario_name);
    }
  }
}

}  // namespace

int run_command(const Names& words) {
  Arguments arguments = run_arguments();
  if (!arguments.parse(words)) return 0;
  if (arguments.operands().empty())
    throw Error("name a scenario file or a folder of them; see `poolchaos run --help`");
  const Request request = request_from(arguments);
  const auto jobs = static_cast<size_t>(arguments.integer("jobs", 1, 256).value_or(1));
  LabOptions options{.pcap = arguments.has("pcap"), .skip_unsupported = request.driver.has_value()};
  options.start_limit = arguments.duration("start-limit").value_or(options.start_limit);
  const auto junit = arguments.text("junit");
  const std::vector<PlannedRun> runs = plan_runs(request);
  const WarpOptions warp = warp_options(arguments);
  if (warp.kernel) require_warp_clock(runs);

  // Find out now, and not after the runs, if the results have nowhere to go.
  make_directories(request.out);
  if (junit) make_directories(absolute(Path(*junit)).parent_path());
  const Fd junit_file = junit ? open_file(*junit, O_WRONLY | O_CREAT | O_TRUNC) : Fd();

  const std::vector<RunReport> reports = run_batch(runs, options, warp, jobs);
  if (junit) write_all(junit_file.get(), render_junit(reports), *junit);
  publish_report(request.out, reports);
  if (!request.sweeps.empty() || request.repeats > 1) {
    const Comparison comparison = compare_runs(reports);
    publish_comparison(request.out, reports, comparison);
    std::cout << render_plain(comparison) << std::flush;
  }
  Terminal().summarise(reports, request.out);
  return exit_status(reports);
}

}  // namespace poolchaos
