#include "harness/cli/service_audit.hpp"

#include <iostream>

#include "harness/base/error.hpp"
#include "harness/cli/running.hpp"
#include "harness/experiments/compare.hpp"
#include "harness/experiments/service_audit/service_findings.hpp"
#include "harness/host/clocks.hpp"
#include "harness/os/installed.hpp"
#include "harness/os/own_files.hpp"
#include "harness/os/tools.hpp"
#include "harness/scenario/service/app.hpp"
#include "reports/audit_text.hpp"
#include "reports/publish.hpp"
#include "reports/service_audit_text.hpp"
#include "reports/summary.hpp"
#include "reports/terminal.hpp"

namespace poolchaos {
namespace {

constexpr const char* kServiceFileName = "poolchaos.json";
constexpr const char* kAuditFile = "audit.json";
constexpr const char* kKnownFile = "known.json";
constexpr const char* kCodeQualityFile = "code-quality.json";

std::vector<Path> scenarios_to_audit(const Arguments& arguments) {
  std::vector<Path> files = list_files(
      find_scenarios(arguments.has("gate") ? Names{*arguments.text("gate")} : Names{"gate", "http"}));
  Names known;
  for (const Path& each : files) known.push_back(each.stem());
  const Names chosen = arguments.list("scenario");
  for (const std::string& name : chosen) {
    if (!contains(known, name))
      throw Error("--scenario {}: no such scenario; {}", name, suggest(name, known));
  }
  std::erase_if(files,
                [&](const Path& each) { return !chosen.empty() && !contains(chosen, each.stem().string()); });
  return files;
}

Request service_request(const Arguments& arguments, const Path& file, Duration hang_budget,
                        Duration recovery_budget) {
  for (const char* option : {"profile", "property", "config", "no-project", "datasource", "driver", "library",
                             "java", "dns-ttl", "engine", "dry-run"}) {
    if (arguments.has(option))
      throw Error(
          "--{} is for an audit of a configuration, and {} has the service itself audited; name the "
          "configuration file in place of its folder",
          option, file.string());
  }
  const auto as_param = [](Duration budget) { return fmt::format("{}ms", budget / 1ms); };
  Request request{.inputs = scenarios_to_audit(arguments),
                  .app = load_app(file),
                  .overrides = {{"hang_budget", as_param(hang_budget)}},
                  .seed = arguments.integer("seed", 0, kLargestInteger),
                  .clock = arguments.text("clock"),
                  .out = arguments.text("out").value_or("poolchaos-out")};
  // A scenario may allow longer, as one that sends Retry-After does.
  if (arguments.has("recovery-budget")) request.overrides["recovery_budget"] = as_param(recovery_budget);
  if (request.clock == "auto") request.clock.reset();
  require_requests(request.app, file);
  request.dependencies = dependencies_from(arguments, request.app);
  request.pools = {program_pool({}, request.app, file)};
  if (const auto expect = arguments.text("expect")) request.expectations = load_known_failures(*expect);
  return request;
}

/// Empty if it cannot be had. Verdicts do not depend on it.
std::string find_py_spy() {
  try {
    return require_tool({.program = "py-spy", .variable = "POOLCHAOS_PY_SPY", .recipe = "py-spy"});
  } catch (const Error& problem) {
    std::cerr << printable(fmt::format("poolchaos: no line of Python can be named: {}\n", problem.what()));
    return "";
  }
}

/// Annotations name files from the top of their repository.
Path from_top_of_repository(const Path& folder) {
  const Path whole = canonical(folder);
  for (Path top = whole; top != top.root_path(); top = top.parent_path()) {
    if (exists(top / ".git")) return whole.lexically_relative(top);
  }
  return relative(whole);
}

/// The audit's own, with the options that decide what a scenario means.
std::string command_to_repeat(const Arguments& arguments) {
  std::string command = "poolchaos audit " + shell_word(arguments.operands().front());
  for (const char* option : {"hang-budget", "recovery-budget", "gate", "seed", "clock"}) {
    if (const auto value = arguments.text(option))
      command += fmt::format(" --{} {}", option, shell_word(*value));
  }
  return command;
}

/// The runs that gave no verdict, and those of known failures that have passed.
std::vector<Lead> loose_ends(const std::vector<RunReport>& runs) {
  Lead undecided{"No verdict"};
  Lead mended{"Known failures that now pass, and can leave the list"};
  for (const RunReport& run : runs) {
    if (!run.error.empty()) undecided.paragraphs.push_back(run.title() + ": " + run.error);
    for (const CheckResult& check :
         run.error.empty() ? run.checks_that(Verdict::unknown) : std::vector<CheckResult>())
      undecided.paragraphs.push_back(fmt::format("{}: {}: {}", run.title(), check.name, check.message));
    for (const CheckResult& check : run.checks_that(Verdict::pass)) {
      if (check.expected == Verdict::fail) mended.paragraphs.push_back(run.title() + ": " + check.name);
    }
  }
  // A skip is worth telling where it leaves a dependency with no test at all.
  for (const RunReport& run : runs) {
    const std::string words = fmt::format("{} was not tested: {}", run.pool, run.why_skipped);
    const auto is_of_it = [&](const RunReport& other) {
      return other.pool == run.pool && other.why_skipped.empty();
    };
    if (std::ranges::none_of(runs, is_of_it) && !contains(undecided.paragraphs, words))
      undecided.paragraphs.push_back(words);
  }
  std::vector<Lead> leads{undecided, mended};
  std::erase_if(leads, [](const Lead& each) { return each.paragraphs.empty(); });
  return leads;
}

/// Unlike a scenario's, a service's known failure may pass: a change that mends one must not be held up.
int status_of_audit(std::vector<RunReport> runs) {
  for (RunReport& run : runs) {
    if (!run.result) continue;
    for (CheckResult& check : run.result->checks) {
      if (check.verdict == Verdict::pass) check.expected = Verdict::pass;
    }
  }
  return exit_status(runs);
}

}  // namespace

std::optional<Path> service_file_of(const Path& operand) {
  const Path file = is_directory(operand) ? operand / kServiceFileName : operand;
  if (file.filename() != kServiceFileName || !is_regular_file(file)) return std::nullopt;
  const auto document = Document::load(file);
  const auto has = [&](const char* key) { return document->root.contains(key); };
  return has("command") || has("image") || has("dependencies") ? std::optional(file.lexically_normal())
                                                               : std::nullopt;
}

int audit_service(const Arguments& arguments, const Path& file, Duration hang_budget,
                  Duration recovery_budget) {
  const Request request = service_request(arguments, file, hang_budget, recovery_budget);
  const Path& out = request.out;
  std::vector<PlannedRun> runs = plan_runs(request);
  const WarpOptions warp = warp_options(arguments);
  if (warp.kernel) require_warp_clock(runs);
  claim_outputs(out, runs);
  const OwnFiles own_files(out);
  for (const char* name : {kAuditFile, kKnownFile, kCodeQualityFile}) own_files.claim(out / name);
  const JunitFile junit(arguments);

  const Path folder = request.app.value("folder", ".");
  const SourceTree code(folder);
  const LabOptions options{.start_limit = 5min,
                           .following = Following::not_at_all,
                           .stacks = {hang_budget, code.has_python() ? find_py_spy() : "",
                                      data_folder() / "drivers/node/record-stacks.js"}};
  const size_t jobs = jobs_from(arguments);
  Terminal terminal;
  terminal.print(
      printable(fmt::format("Auditing the service in {}, with budgets of {} for a hang and {} for recovery.",
                            file.string(), describe(hang_budget), describe(recovery_budget))));
  if (!warp.kernel) arrange_runs(runs, !request.clock, options, jobs, out);
  const std::vector<RunReport> reports =
      run_batch(runs, options, warp, jobs,
                {.on_status = [&](const BatchStatus& status) { terminal.show_batch(status); }});
  terminal.erase_status();
  junit.write(reports);

  const ServiceAudit audit = examine_service(reports, hang_budget, code);
  std::vector<Lead> leads;
  leads.reserve(audit.findings.size());
  for (const ServiceFinding& finding : audit.findings)
    leads.push_back(describe_finding(finding, command_to_repeat(arguments)));
  std::ranges::copy(loose_ends(reports), std::back_inserter(leads));
  const std::string table = audit.exposures.empty() ? "" : render_exposures(audit);
  std::string text = table.empty() ? "" : "\n" + table;
  for (const Lead& lead : leads)
    text += render_list(lead.heading + ":", lead.paragraphs) +
            (lead.code.empty() ? "" : "  To check it again: " + lead.code + "\n");
  const Path top = from_top_of_repository(folder);
  const Path service_file = relative(file, folder);
  if (environment("GITHUB_ACTIONS")) text += render_github_annotations(audit, top, service_file);

  if (!table.empty()) leads.insert(leads.begin(), {"Requests against failures", {}, table});
  publish_answer(out / "report.html", "poolchaos audit", leads, reports, compare_runs(reports));
  own_files.write(out / kAuditFile, to_text(audit_json(audit), 2) + "\n");
  own_files.write(out / kKnownFile, to_text(as_known_failures(reports), 2) + "\n");
  own_files.write(out / kCodeQualityFile, to_text(gitlab_code_quality(audit, top, service_file), 2) + "\n");
  if (interruption_of(reports) != 0) text = fmt::format("\n{}\n{}", interruption_in_words(reports), text);
  const auto known = std::ranges::count(audit.findings, true, &ServiceFinding::is_known);
  std::cout << printable(fmt::format("{}\n{}{} in {} with a verdict. The report is {}\n", text,
                                     counted(audit.findings.size(), "finding"),
                                     known > 0 ? fmt::format(", {} of them known,", known) : "",
                                     counted(audit.exposures.size(), "run"), (out / "report.html").string()))
            << std::flush;
  return status_of_audit(reports);
}

}  // namespace poolchaos
