#include <iostream>
#include <thread>

#include "harness/audit/audited_file.hpp"
#include "harness/base/error.hpp"
#include "harness/cli/commands.hpp"
#include "harness/cli/running.hpp"
#include "harness/results/publish.hpp"
#include "harness/results/stored_runs.hpp"
#include "reports/audit_text.hpp"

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
  arguments.option("driver", "NAME", "hikaricp, druid, dbcp2 or tomcat-jdbc, if the file does not show it");
  arguments.repeatable("library", "NAME=VERSION", "as in com.zaxxer:HikariCP=5.1.0; repeatable");
  arguments.option("dns-ttl", "TIME|forever", "the JVM's networkaddress.cache.ttl (default: the JVM's, 30s)");
  arguments.option("engine", "NAME", "the server: mariadb, mysql or postgresql");
  arguments.option("jobs", "N", "make N runs at once (default: one for each CPU, up to 9)");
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

void say_list(const char* heading, const Names& lines) {
  if (!lines.empty()) say(fmt::format("\n{}\n  {}\n", heading, join(lines, "\n  ")));
}

class Audit {
 public:
  explicit Audit(const Arguments& arguments)
      : file_(find_pools(arguments.operands()).front()),
        out_(arguments.text("out").value_or("poolchaos-out")),
        budgets_{budget_from(arguments, "hang-budget"), budget_from(arguments, "recovery-budget")},
        warp_(warp_options(arguments)),
        jobs_(arguments.integer("jobs", 1, 256).value_or(std::max(std::thread::hardware_concurrency(), 1U))) {
    const AuditOptions options{
        split(join(arguments.list("profile"), ","), ','),
        {arguments.text("datasource").value_or(""), arguments.choice("driver", spring_drivers()).value_or(""),
         arguments.choice("engine", engine_names()).value_or("")},
        arguments.assignments("library"),
        arguments.text("dns-ttl")};
    subject_ = (is_spring_file(file_) ? open_spring_file : open_pool_file)(file_, options);
    require_writable_folder(out_);
  }

  int run() {
    const Pool pool = subject_->pool("before");
    say(fmt::format("Auditing {}: {} on {}, with budgets of {} for a hang and {} for recovery.\n",
                    file_.string(), pool.driver, subject_->engine, describe(budgets_.hang),
                    describe(budgets_.recovery)));
    for (const std::string& note : std::exchange(subject_->notes, {})) say("  " + note + "\n");
    say_list("Ignored:", subject_->ignored);
    std::filesystem::remove(proposal_file());
    const std::vector<RunReport> before = run_gate(pool);
    const int status = exit_status(before);
    std::vector<RunReport> after;
    if (status == 0 || status == 1 || status == 3) explain(before);
    const Proposal proposal = status == 1 ? propose(pool, subject_->engine, before, budgets_) : Proposal();
    if (!proposal.empty()) {
      const std::string changes = subject_->change(proposal);
      write_whole(proposal_file(), changes);
      say_list(fmt::format("Proposed, also in {}:", proposal_file().string()).c_str(), split(changes, '\n'));
      say_list("Mind:", subject_->notes);
      after = run_gate(subject_->pool("after"));
      say_list("Still over budget:", worst_reasons(after));
    }
    conclude(before, after);
    return exit_status(after) > 128 || (status == 1 && exit_status(after) == 2) ? exit_status(after) : status;
  }

 private:
  /// An earlier proposal may itself be what is audited.
  Path proposal_file() const {
    const auto named = [this](const char* stem) { return out_ / (stem + file_.extension().string()); };
    std::error_code absent;
    return named(equivalent(file_, named("proposed"), absent) ? "proposed-again" : "proposed");
  }

  std::vector<RunReport> run_gate(const Pool& pool) const {
    const Request request{
        .inputs = {bundled_folder("gate")},
        .pools = {pool},
        .overrides = {{"hang_budget", fmt::format("{}ms", to_milliseconds(budgets_.hang))},
                      {"recovery_budget", fmt::format("{}ms", to_milliseconds(budgets_.recovery))}},
        .engine = subject_->engine,
        .out = out_};
    const std::vector<PlannedRun> runs = plan_runs(request);
    say(fmt::format("\nRunning {} on the warp clock:", counted(runs.size(), "scenario")));
    std::vector<RunReport> reports =
        run_batch(runs, {.start_limit = 2min}, warp_, jobs_, [](const RunReport& report) {
          say(" " + report.scenario);
          return report.error.empty();
        });
    say("\n");
    const auto failed =
        std::ranges::find_if(reports, [](const RunReport& each) { return !each.error.empty(); });
    if (failed != reports.end())
      std::cerr << printable(fmt::format("poolchaos: {}: {}\n", failed->title(), failed->error));
    return reports;
  }

  /// What ran, and the reasons for the worst hangs.
  static void explain(std::vector<RunReport> runs) {
    std::erase_if(runs, [](const RunReport& run) { return run.result.is_null(); });
    if (runs.empty()) return;
    Names versions;
    for (const auto& [name, version] : runs.front().result.at("driver").at("versions").items()) {
      if (!name.starts_with("org.springframework") &&
          !contains({"org.json:json", "commons-logging:commons-logging"}, name) &&
          !name.starts_with("org.slf4j") && !name.starts_with("org.jspecify") &&
          !name.starts_with("io.micrometer"))
        versions.push_back(
            fmt::format("{}={}", name, version.is_string() ? version.get<std::string>() : to_text(version)));
    }
    say(fmt::format("  with {}; --library chooses others\n", join(versions)));
    say_list("Warnings:", runs.front().result.value("warnings", Names()));
    say_list("The worst:", worst_reasons(runs));
  }

  static Names worst_reasons(std::vector<RunReport> runs) {
    std::erase_if(runs, [](const RunReport& run) { return run.result.is_null(); });
    std::ranges::stable_sort(runs, std::greater(),
                             [](const RunReport& run) { return longest_call(run.result); });
    Names reasons;
    constexpr size_t kReasonsTold = 3;
    for (const RunReport& run : runs) {
      if (!diagnoses_of(run.result).empty() && reasons.size() < kReasonsTold)
        reasons.push_back(fmt::format("{}: {}", run.scenario, diagnoses_of(run.result).front()));
    }
    return reasons;
  }

  void conclude(const std::vector<RunReport>& before, const std::vector<RunReport>& after) const {
    std::vector<RunReport> all = before;
    all.insert(all.end(), after.begin(), after.end());
    publish_report(out_, all);
    if (exit_status(before) == 2 || exit_status(all) > 128) return;
    const auto over_budget = [](const std::vector<RunReport>& runs) {
      const auto count = [&](RunReport::Standing standing) {
        return std::ranges::count(runs, standing, &RunReport::standing);
      };
      const long undecided =
          std::ssize(runs) - count(RunReport::Standing::unexpected) - count(RunReport::Standing::as_expected);
      return fmt::format("{} of {} scenarios exceed a budget{}", count(RunReport::Standing::unexpected),
                         runs.size(),
                         undecided > 0 ? fmt::format(", and {} could not be judged", undecided) : "");
    };
    say(fmt::format("\n{}  (! over budget, ? undecided)\n\nAs it is, {}.", render_audit_table(before, after),
                    over_budget(before)));
    if (!after.empty())
      say(
          fmt::format(" With the proposal, {}.\nBefore you adopt it, check that no healthy statement of "
                      "yours outlasts its timeouts.",
                      over_budget(after)));
    say(fmt::format("\nThe report is {}\n", (out_ / "report.html").string()));
  }

  Path file_;
  Path out_;
  Budgets budgets_;
  WarpOptions warp_;
  size_t jobs_;
  std::unique_ptr<AuditedFile> subject_;
};

}  // namespace

int audit_command(const Names& words) {
  Arguments arguments = audit_arguments();
  if (!arguments.parse(words)) return 0;
  if (arguments.operands().size() != 1) throw Error("name one file; see `poolchaos audit --help`");
  return Audit(arguments).run();
}

}  // namespace poolchaos
