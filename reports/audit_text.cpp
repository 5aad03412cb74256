#include "reports/audit_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "harness/base/time.hpp"
#include "reports/proof_text.hpp"
#include "reports/summary.hpp"

namespace poolchaos {
namespace {

/// What follows a figure, by the verdict of the check on it; none if there is no such check.
std::optional<std::string> audit_mark(const Result& result, const char* kind) {
  for (const CheckResult& check : result.checks) {
    if (check.kind == kind)
      return check.verdict == Verdict::fail ? " !" : check.verdict == Verdict::unknown ? " ?" : "";
  }
  return std::nullopt;
}

std::string audit_cells(const RunReport& run) {
  if (!run.result || !run.error.empty()) return fmt::format("{:<38}", name_of(run.standing()));
  const Result& result = *run.result;
  const auto recovery_mark = audit_mark(result, "recovers");
  const std::string recovery = result.recovery  ? describe(*result.recovery)
                               : result.escaped ? "escaped"
                                                : "not seen";
  return fmt::format("{:<24}{:<14}",
                     longest_call_in_words(result) + audit_mark(result, "bounded").value_or(""),
                     recovery_mark ? recovery + *recovery_mark : "not checked");
}

/// A row for each scenario: its longest hang and time to recovery, and beside them those `after`.
std::string audit_table(const std::vector<RunReport>& before, const std::vector<RunReport>& after) {
  std::string table;
  const auto add_row = [&](const std::string& name, const std::string& left, const std::string& right) {
    const std::string row = fmt::format("  {:<20}{:<38}{}", name, left, after.empty() ? "" : right);
    table += row.substr(0, row.find_last_not_of(' ') + 1) + "\n";
  };
  const std::string headings = fmt::format("{:<24}{}", "longest hang", "recovery");
  if (!after.empty()) add_row("", "before", "after");
  add_row("scenario", headings, headings);
  for (const RunReport& run : before) {
    const auto again = std::ranges::find(after, run.scenario, &RunReport::scenario);
    add_row(run.scenario, audit_cells(run), again != after.end() ? audit_cells(*again) : "not run");
  }
  return table;
}

Names worst_reasons(std::vector<RunReport> runs) {
  std::erase_if(runs, [](const RunReport& run) { return !run.result; });
  std::ranges::stable_sort(runs, std::greater(),
                           [](const RunReport& run) { return run.result->longest_call(); });
  Names reasons;
  constexpr size_t kReasonsTold = 3;
  for (RunReport& run : runs) {
    run.result->drop_advice();
    if (const Names told = run.result->diagnoses(); !told.empty() && reasons.size() < kReasonsTold)
      reasons.push_back(fmt::format("{}: {}", run.scenario, told.front()));
  }
  return reasons;
}

/// Without those that only the driver needs.
Names versions_in(const Json& all) {
  Names versions;
  for (const auto& [name, version] : all.items()) {
    const auto is_in = [&, library = name](const char* group) { return library.starts_with(group); };
    if (std::ranges::none_of(std::array{"org.springframework", "org.json:", "commons-logging:", "org.slf4j",
                                        "org.jspecify", "io.micrometer"},
                             is_in))
      versions.push_back(
          fmt::format("{}={}", name, version.is_string() ? version.get<std::string>() : to_text(version)));
  }
  return versions;
}

}  // namespace

std::string over_budget(const std::vector<RunReport>& runs) {
  const auto count = [&](Standing standing) {
    return std::ranges::count(runs, standing, &RunReport::standing);
  };
  const long undecided = std::ssize(runs) - count(Standing::unexpected) - count(Standing::as_expected);
  return fmt::format("{} of {} scenarios exceed a budget{}", count(Standing::unexpected), runs.size(),
                     undecided > 0 ? fmt::format(", and {} could not be judged", undecided) : "");
}

std::string render_list(const std::string& heading, const Names& lines) {
  return lines.empty() ? "" : fmt::format("\n{}\n  {}\n", heading, join(lines, "\n  "));
}

std::string render_proofs(const std::string& for_which, const std::vector<ProvedChange>& proofs,
                          const std::optional<Costs>& costs) {
  Names lines;
  std::vector<Change> following;
  for (const ProvedChange& proof : proofs) {
    if (proof.scenario.empty()) {
      following.push_back(proof.change);
      continue;
    }
    const std::string line =
        fmt::format("{}: {} ({})", proof.scenario, changes_in_words({proof.change}), proof.evidence);
    if (!contains(lines, line)) lines.push_back(line);
  }
  if (!following.empty()) lines.push_back("those changes also " + changes_in_words(following));
  std::string text = render_list(fmt::format("Proved{}, at several fault times:", for_which), lines);
  if (!costs) return text;
  Names cost{costs_in_words(*costs)};
  if (!costs->after || costs->after->statement_was_cut)
    cost.emplace_back(
        "the audit does not know your statements: give any that may take longer a data source of their own");
  return text + render_list(fmt::format("What that costs{}:", for_which), cost);
}

std::string render_trade_offs(const std::string& for_which, const std::vector<TradeOff>& trade_offs) {
  Names lines;
  for (const TradeOff& each : trade_offs) {
    lines.push_back(fmt::format("{} still fails. It passes if you {}, but that {}", each.scenario,
                                changes_in_words(each.changes), each.harm));
    lines.push_back("  cost: " + costs_in_words(each.costs));
  }
  return render_list(fmt::format("Trade-offs{}, which the proposal leaves out:", for_which), lines);
}

std::string render_verdict(const std::vector<RunReport>& runs, bool assumes_versions) {
  // One that was interrupted before its driver had spoken has no versions.
  const auto made = std::ranges::find_if(
      runs, [](const RunReport& run) { return run.result && !run.result->setup.versions().is_null(); });
  std::string text;
  if (made != runs.end()) {
    text = fmt::format(
        "  Tested: {}.{}\n", join(versions_in(made->result->setup.versions())),
        assumes_versions
            ? " Nothing showed which versions you run, so these are assumed; --library chooses others."
            : "");
  }
  text += fmt::format("  As it is, {}.\n", over_budget(runs));
  const Names reasons = worst_reasons(runs);
  return reasons.empty() ? text : text + fmt::format("  The worst is {}\n", reasons.front());
}

std::string render_audit_details(const std::vector<RunReport>& before, const std::vector<RunReport>& after) {
  Names others = worst_reasons(before);
  if (!others.empty()) others.erase(others.begin());
  const auto& first = before.front().result;
  const std::string table = audit_table(before, after);
  const bool has_escape = table.find("escaped") != std::string::npos;
  return fmt::format("{}  (! over budget, ? undecided{})\n", table,
                     has_escape ? "; escaped: the pool avoided the fault by its own doing" : "") +
         render_list("Warnings:", first ? first->setup.warnings() : Names()) +
         render_list("The next worst:", others) + render_list("Still over budget:", worst_reasons(after));
}

}  // namespace poolchaos
