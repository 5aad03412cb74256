#include "harness/cli/service_audit.hpp"

#include <iostream>

#include "harness/base/error.hpp"
#include "harness/base/passwords.hpp"
#include "harness/cli/running.hpp"
#include "harness/experiments/compare.hpp"
#include "harness/experiments/service_audit/service_findings.hpp"
#include "harness/experiments/service_audit/service_fixes.hpp"
#include "harness/host/clocks.hpp"
#include "harness/host/origin.hpp"
#include "harness/host/run_folder.hpp"
#include "harness/os/installed.hpp"
#include "harness/os/interrupt.hpp"
#include "harness/os/own_files.hpp"
#include "harness/os/tools.hpp"
#include "harness/project/service/service_patch.hpp"
#include "harness/project/service/service_settings.hpp"
#include "harness/scenario/service/app.hpp"
#include "reports/publish.hpp"
#include "reports/run_answer.hpp"
#include "reports/service_audit_text.hpp"
#include "reports/summary.hpp"
#include "reports/terminal.hpp"

namespace poolchaos {
namespace {

constexpr const char* kServiceFileName = "poolchaos.json";
constexpr const char* kAuditFile = "audit.json";
constexpr const char* kKnownFile = "known.json";
constexpr const char* kCodeQualityFile = "code-quality.json";
constexpr const char* kFixedFile = "fixed.json";
constexpr const char* kPatchFile = "fix.patch";

std::vector<Path> scenarios_to_audit(const Arguments& arguments) {
  std::vector<Path> files = list_files(find_scenarios(
      arguments.has("gate") ? Names{*arguments.text("gate")} : Names{"gate", "http", "service"}));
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
  Request request{.inputs = scenarios_to_audit(arguments),
                  .app = load_app(file),
                  .overrides = {{"hang_budget", written(hang_budget)}},
                  .seed = arguments.integer("seed", 0, kLargestInteger),
                  .clock = arguments.text("clock"),
                  .out = arguments.text("out").value_or("poolchaos-out")};
  // A scenario may allow longer, as one that sends Retry-After does.
  if (arguments.has("recovery-budget")) request.overrides["recovery_budget"] = written(recovery_budget);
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
  std::string command = "poolchaos audit " + shell_word(arguments.operands().front()) + " --no-fixes";
  for (const char* option : {"hang-budget", "recovery-budget", "gate", "seed", "clock", "start-limit"}) {
    if (const auto value = arguments.text(option))
      command += fmt::format(" --{} {}", option, shell_word(*value));
  }
  return command;
}

/// Each dependency that no fault was put to, although one was meant to be, with the reason.
Names untested_dependencies(const std::vector<PlannedRun>& runs, const std::vector<RunReport>& reports) {
  Names untested;
  for (size_t i = 0; i < runs.size(); ++i) {
    const RunReport& run = reports[i];
    const auto tested_it = [&](const RunReport& other) {
      return other.pool == run.pool && other.why_skipped.empty() &&
             (!other.result || !other.result->faults.empty());
    };
    const bool is_all_skipped = std::ranges::none_of(reports, &std::string::empty, &RunReport::why_skipped);
    const std::string words = fmt::format("{} was not tested: {}", run.pool, run.why_skipped);
    if ((runs[i].scenario || is_all_skipped) && !run.why_skipped.empty() && !run.was_cut_off() &&
        std::ranges::none_of(reports, tested_it) && !contains(untested, words))
      untested.push_back(words);
  }
  return untested;
}

/// The runs that gave no verdict, and those of known failures that have passed.
std::vector<Lead> loose_ends(const std::vector<RunReport>& runs, const Names& untested) {
  Lead undecided{"No verdict", untested};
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
  return {undecided, mended};
}

class ServiceAuditor {
 public:
  ServiceAuditor(const Arguments& arguments, Path file, Duration hang_budget, Duration recovery_budget)
      : arguments_(arguments),
        file_(std::move(file)),
        hang_budget_(hang_budget),
        request_(service_request(arguments, file_, hang_budget, recovery_budget)) {
    if (trial_options_.warp.kernel) require_warp_clock(runs_);
    claim_outputs(out_, runs_);
    claim_folder_of_runs(out_ / kExperimentsFolder);
    if (weakly_canonical(out_ / kFixedFile) == canonical(file_))
      throw Error("{} is an input of this audit, which would replace it; choose another place with --out",
                  file_.string());
    for (const char* name : {kAuditFile, kKnownFile, kCodeQualityFile, kFixedFile, kPatchFile})
      own_files_.claim(out_ / name);
  }

  void examine() {
    const JunitFile junit(arguments_);
    LabOptions& lab = trial_options_.lab;
    lab = {.start_limit = arguments_.duration("start-limit").value_or(5min),
           .following = Following::not_at_all,
           .stacks = {hang_budget_, code_.has_python() ? find_py_spy() : "",
                      data_folder() / "drivers/node/record-stacks.js"},
           .origin = origin_};
    if (!trial_options_.warp.kernel) arrange_runs(runs_, !request_.clock, lab, trial_options_.jobs, out_);
    reports_ = run_batch(runs_, lab, trial_options_.warp, trial_options_.jobs,
                         {.on_status = trial_options_.on_status});
    terminal_.erase_status();
    junit.write(reports_);
    interruption_ = interruption_of(reports_);
    audit_ = examine_service(runs_with_verdicts(runs_, reports_), hang_budget_, code_);
    if (request_.expectations) note_newly_broken(*request_.expectations, audit_);

    std::cout << "\n" << render_plain(answer()) << std::flush;
    write_outputs();
  }

  /// For the findings that are not known, since a merge gate must not wait for the others' proofs each time.
  void look_for_fixes() {
    const std::vector<AuditedRun> runs = runs_with_verdicts(runs_, reports_);
    for (ServiceFinding& finding : audit_.findings)
      finding.was_searched = !finding.is_known && interruption_ == 0 && !arguments_.has("no-fixes");
    if (std::ranges::none_of(audit_.findings, &ServiceFinding::was_searched)) return;
    std::cout << "\n" << std::flush;
    for (const PlannedRun& run : runs_)
      trial_options_.waits_in = std::max(trial_options_.waits_in, run.waits_in);
    // An earlier audit's proof must not be taken for this one's.
    for (const char* name : {kFixedFile, kPatchFile, kExperimentsFolder}) remove_all(out_ / name);
    Trials trials(out_ / kExperimentsFolder, trial_options_);
    try {
      if (has_framework(code_, *runs.front().scenario)) read_properties();
      find_service_fixes(service_remedies(code_, *runs.front().scenario, properties_, hang_budget_), runs,
                         request_.clock != "real", trials, std::bind_front(&Terminal::print, &terminal_),
                         audit_);
    } catch (const Interrupted& interrupted) {
      interruption_ = interrupted.signal;
      terminal_.print("The search for fixes was interrupted.");
    }
    terminal_.erase_status();
  }

  int conclude() {
    if (!audit_.changes.empty()) write_fix();
    cures_ = describe_cures(audit_);
    std::cout << render_plain(cures_) << render_plain(patch_) << render_plain(by_hand_);
    write_outputs();
    const auto known = std::ranges::count(audit_.findings, true, &ServiceFinding::is_known);
    std::cout << printable(fmt::format(
                     "{}\n{}{} in {} with a verdict. The report is {}\n",
                     environment("GITHUB_ACTIONS") ? render_github_annotations(audit_, top_, own_name_) : "",
                     counted(audit_.findings.size(), "finding"),
                     known > 0 ? fmt::format(", {} of them known,", known) : "",
                     counted(audit_.exposures.size(), "run"), (out_ / "report.html").string()))
              << std::flush;
    return status();
  }

 private:
  /// As far as it is known.
  Answer answer() const {
    std::map<std::string, std::string> descriptions;
    for (const RunReport& run : reports_) {
      if (run.result) descriptions[run.scenario] = run.inputs.value("description", "");
    }
    std::string interruption = interruption_in_words(reports_);
    if (interruption.empty() && interruption_ != 0) interruption = "The search for fixes was interrupted.";
    Answer answer{
        what_was_tested("the service in the folder " + canonical(code_.folder()).filename().string(), origin_,
                        reports_),
        trimmed(interruption + " " + outcome_of_service(audit_)),
        {describe_findings(audit_, command_to_repeat(arguments_), descriptions), patch_, by_hand_, cures_,
         describe_exposures(audit_)}};
    if (arguments_.has("dependency")) answer.outcome += " Only what --dependency names was made to fail.";
    const std::vector<Lead> rest = loose_ends(reports_, untested_dependencies(runs_, reports_));
    if (!rest.front().is_empty()) answer.outcome += " Some of it gave no verdict; see below.";
    answer.leads.insert(answer.leads.end(), rest.begin(), rest.end());
    return answer;
  }

  /// A fix can be proved without them.
  void read_properties() {
    try {
      properties_ = framework_properties(code_, request_.app);
    } catch (const Error& problem) {
      terminal_.print(
          printable(fmt::format("The application's files will not be patched: {}", problem.what())));
    }
  }

  void write_fix() {
    const std::string fixed =
        to_text(fixed_service_file(file_, request_.app, audit_.changes, out_), 2) + "\n";
    own_files_.write(out_ / kFixedFile, fixed);
    const ServicePatch patch = patch_service(code_, file_, request_.app, properties_, audit_.changes);
    Lead lead{.heading = "The proved fix", .code = patch.diff};
    Lead by_hand{"What the patch lacks, to change by hand", patch.by_hand};
    if (patch.diff.empty()) {
      lead.paragraphs = std::exchange(by_hand.paragraphs, {});
      lead.code = join(patch.to_paste, "\n") + "\n";
    } else {
      own_files_.write(out_ / kPatchFile, patch.diff);
      lead.paragraphs = {fmt::format("Apply this patch in the service's folder: git apply {}",
                                     shell_word(proximate(out_ / kPatchFile, code_.folder())))};
    }
    if (arguments_.has("scenario") || arguments_.has("dependency"))
      lead.paragraphs.emplace_back(
          "It was proved only in the runs that you chose. A whole audit shows whether it harms the "
          "others.");
    lead.details.push_back(fmt::format(
        "{} is the service file that the changes were proved with{}.", (out_ / kFixedFile).string(),
        fixed.find(kHidden) == std::string::npos ? ""
                                                 : "; it takes its hidden passwords from " + file_.string()));
    patch_ = lead;
    by_hand_ = by_hand;
  }

  void write_outputs() const {
    publish_answer(out_ / "report.html", "poolchaos audit", answer(), reports_, compare_runs(reports_));
    own_files_.write(out_ / kAuditFile, to_text(audit_json(audit_), 2) + "\n");
    own_files_.write(out_ / kKnownFile, to_text(as_known_failures(reports_, audit_), 2) + "\n");
    own_files_.write(out_ / kCodeQualityFile,
                     to_text(gitlab_code_quality(audit_, top_, own_name_), 2) + "\n");
  }

  /// Unlike a scenario's, a service's known failure may pass: a change that mends one must not be held up.
  int status() const {
    if (interruption_ != 0) return 128 + interruption_;
    std::vector<RunReport> runs = reports_;
    for (RunReport& run : runs) {
      if (!run.result) continue;
      for (CheckResult& check : run.result->checks) {
        if (check.verdict == Verdict::pass) check.expected = Verdict::pass;
      }
    }
    const int status = exit_status(runs);
    if (status != 2 && !std::ranges::all_of(audit_.findings, &ServiceFinding::is_known)) return 1;
    return status == 0 && !untested_dependencies(runs_, reports_).empty() ? 3 : status;
  }

  const Arguments& arguments_;
  Path file_;
  Duration hang_budget_;
  Request request_;
  const Path& out_ = request_.out;
  std::vector<PlannedRun> runs_ = plan_runs(request_);
  OwnFiles own_files_{out_};
  SourceTree code_{request_.app.value("folder", ".")};
  Path top_ = from_top_of_repository(code_.folder());
  Path own_name_ = relative(file_, code_.folder());
  Terminal terminal_;
  TrialOptions trial_options_{
      .warp = warp_options(arguments_),
      .jobs = jobs_from(arguments_),
      .on_status = [this](const BatchStatus& status) { terminal_.show_batch(status); }};
  std::vector<RunReport> reports_;
  int interruption_ = 0;
  ServiceAudit audit_;
  std::vector<Property> properties_;
  std::string origin_ = origin_of(code_.folder());
  Lead cures_;
  Lead patch_;
  Lead by_hand_;
};

}  // namespace

std::optional<Path> service_file_of(const Path& operand) {
  const Path file = is_directory(operand) ? operand / kServiceFileName : operand;
  if (file.extension() != ".json" || !is_regular_file(file)) return std::nullopt;
  const auto document = Document::load(file);
  const auto has = [&](const char* key) { return document->root.contains(key); };
  // Under another name, a file with only a command may be a pool's.
  const bool has_its_name = contains({kServiceFileName, kFixedFile}, file.filename().string());
  if (!has("dependencies") && !has("image") && !(has("command") && (has_its_name || has("requests"))))
    return std::nullopt;
  return file.lexically_normal();
}

int audit_service(const Arguments& arguments, const Path& file, Duration hang_budget,
                  Duration recovery_budget) {
  ServiceAuditor auditor(arguments, file, hang_budget, recovery_budget);
  std::cout << printable(fmt::format(
                   "Auditing the service in {}, with budgets of {} for a hang and {} for recovery{}.\n",
                   file.string(), describe(hang_budget), describe(recovery_budget),
                   arguments.has("recovery-budget") ? "" : ", unless a scenario has its own"))
            << std::flush;
  auditor.examine();
  auditor.look_for_fixes();
  return auditor.conclude();
}

}  // namespace poolchaos
