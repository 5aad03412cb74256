#include <iostream>

#include "harness/base/error.hpp"
#include "harness/cli/commands.hpp"
#include "harness/cli/running.hpp"
#include "harness/experiments/audit/audit.hpp"
#include "harness/experiments/compare.hpp"
#include "reports/audit_text.hpp"
#include "reports/publish.hpp"

namespace poolchaos {
namespace {

/// Beyond this, the gate's faults would heal, or its calls stop, before a budget ran out.
constexpr Duration kLargestBudget = 3min;

Arguments audit_arguments() {
  Arguments arguments(
      "Usage: poolchaos audit CONFIG [OPTIONS]\n\n"
      "Runs the pool of a Spring Boot application.yml or application.properties, or of a pool file, through "
      "the\n"
      "gate's scenarios on the warp clock. Then it proposes changes, runs those too, and shows before and "
      "after.\n"
      "The host that the file names is never contacted, and the file is not changed.",
      "Exit status, the first that applies:\n"
      "  2  bad input, or a run could not start or go on\n"
      "  1  with the file as it is, a hang or a recovery exceeds its budget\n"
      "  3  a check is unknown\n"
      "  0  all is within the budgets\n\n"
      "Example:\n"
      "  poolchaos audit src/main/resources/application.yml --profile prod --hang-budget 30s");
  arguments.option("hang-budget", "TIME", "the longest that a call may take (default: 1m)");
  arguments.option("recovery-budget", "TIME", "how soon calls must succeed again (default: 1m)");
  arguments.repeatable("profile", "NAME",
                       "Spring's active profile, in place of the file's choice; repeatable");
  arguments.option("datasource", "PREFIX", "which data source, if it is not spring.datasource");
  arguments.one_of("driver", spring_drivers(), "the pool, if the file does not show it");
  arguments.repeatable("library", "NAME=VERSION", "as in com.zaxxer:HikariCP=5.1.0; repeatable");
  arguments.option("dns-ttl", "TIME|forever", "the JVM's networkaddress.cache.ttl (default: the JVM's, 30s)");
  arguments.one_of("engine", names_of(kEngines), "the server");
  arguments.option("jobs", "N", "make N runs at once (default: one for each CPU)");
  arguments.one_of("gate", {"gate-2", "gate"},
                   "which scenarios: twelve, or the older nine (default: gate-2)");
  arguments.option("seed", "N", "what varies the times of gate-2's faults (default: 1)");
  arguments.option("out", "DIR", "where to write (default: poolchaos-out)");
  add_warp_options(arguments);
  return arguments;
}

Duration budget_from(const Arguments& arguments, const char* name) {
  const Duration budget = arguments.duration(name).value_or(1min);
  if (budget < 1s || budget > kLargestBudget)
    throw Error("--{}: the gate can judge 1s to {}", name, describe(kLargestBudget));
  return budget;
}

void say(const std::string& text) {
  std::cout << printable(text) << std::flush;
}

AuditProgress told_in_words(const AuditRequest& request) {
  return {[&](const Pool& pool, const AuditedFile& file) {
            say(fmt::format("Auditing {}: {} on {}, with budgets of {} for a hang and {} for recovery.\n",
                            request.file.string(), pool.driver, file.engine, describe(request.budgets.hang),
                            describe(request.budgets.recovery)));
            for (const std::string& note : file.notes) say("  " + note + "\n");
            say(render_list("Ignored:", file.ignored));
          },
          [](size_t runs) { say(fmt::format("\nRunning {} on the warp clock:", counted(runs, "scenario"))); },
          [](const RunReport& run) { say(" " + run.scenario); },
          [](const std::vector<RunReport>& runs, bool is_proposal) {
            say("\n");
            const auto failed = std::ranges::find(runs, RunReport::Standing::error, &RunReport::standing);
            if (failed != runs.end())
              std::cerr << printable(fmt::format("poolchaos: {}: {}\n", failed->title(), failed->error));
            say(render_gate_findings(runs, is_proposal));
          },
          [](const Path& file, const std::string& changes, const Names& notes) {
            say(render_list(fmt::format("Proposed, also in {}:", file.string()), split(changes, '\n')) +
                render_list("Mind:", notes));
          }};
}

}  // namespace

int audit_command(const Names& words) {
  Arguments arguments = audit_arguments();
  if (!arguments.parse(words)) return 0;
  if (arguments.operands().size() != 1) throw Error("name one file; see `poolchaos audit --help`");
  const auto text = [&](const char* name) { return arguments.text(name).value_or(""); };
  const AuditRequest request{
      find_pools(arguments.operands()).front(),
      {split(join(arguments.list("profile"), ","), ','),
       {text("datasource"), text("driver"), text("engine")},
       arguments.assignments("library"),
       arguments.text("dns-ttl")},
      {budget_from(arguments, "hang-budget"), budget_from(arguments, "recovery-budget")},
      warp_options(arguments),
      arguments.text("gate").value_or("gate-2"),
      arguments.integer("seed", 0, kLargestInteger),
      jobs_from(arguments),
      arguments.text("out").value_or("poolchaos-out")};
  const auto [before, after] = audit(request, told_in_words(request));
  std::vector<RunReport> all = before;
  all.insert(all.end(), after.begin(), after.end());
  publish_report(request.out, all, compare_runs(all));
  const int status = exit_status(before);
  if (status != 2 && exit_status(all) < 128) say(render_audit(before, after, request.out / "report.html"));
  return exit_status(after) > 128 || (status == 1 && exit_status(after) == 2) ? exit_status(after) : status;
}

}  // namespace poolchaos
