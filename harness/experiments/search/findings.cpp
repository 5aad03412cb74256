#include "harness/experiments/search/findings.hpp"

#include <algorithm>
#include <set>

#include "harness/base/error.hpp"
#include "harness/base/pattern.hpp"
#include "harness/os/own_files.hpp"
#include "harness/scenario/check_kinds.hpp"

namespace poolchaos {
namespace {

/// Each is named after the kind of check that failed.
bool may_name_a_finding(const std::string& name) {
  return std::ranges::any_of(check_kinds(), [&](const CheckKind& kind) {
    return name.starts_with(replaced(kind.name, "_", "-") + "-");
  });
}

/// The least is the best to keep.
auto rank_of(const SearchFinding& finding) {
  return std::tuple(!finding.shrunk, -finding.repeated.value_or(0), finding.faults, finding.calls);
}

/// The first key in which two searches must agree and do not; or empty.
std::string difference(const SearchSummary& one, const SearchSummary& other) {
  return one.pool != other.pool         ? "pool"
         : one.engine != other.engine   ? "engine"
         : one.budgets != other.budgets ? "budgets"
                                        : "";
}

void add_counts(const SearchSummary& more, SearchSummary& total) {
  total.runs += more.runs;
  total.behaviours = std::max(total.behaviours, more.behaviours);
  for (const auto& [why, count] : more.unjudged) total.unjudged[why] += count;
  for (const auto& [kind, count] : more.work) total.work[kind] += count;
  for (const auto& [kind, counts] : more.faults) {
    total.faults[kind].drawn += counts.drawn;
    total.faults[kind].hit += counts.hit;
  }
}

}  // namespace

SearchSummary read_summary(const Path& folder) {
  SearchSummary summary = read_search_summary(folder / kSummaryFile);
  for (const SearchFinding& finding : summary.findings) {
    if (!Pattern("[a-z0-9-]+").matches(finding.name))
      throw Error("{}: findings: {}: this is no name that a search gives", (folder / kSummaryFile).string(),
                  finding.name);
  }
  return summary;
}

Path finding_file(const Path& out, const std::string& name) {
  return out / "findings" / (name + ".json");
}

void claim_findings(const Path& out) {
  if (is_taken(out / kSummaryFile) && !begins_with_mark(out / kSummaryFile, R"("hang_s":)"))
    refuse_to_replace(out / kSummaryFile);
  const SearchSummary listed = exists(out / kSummaryFile) ? read_summary(out) : SearchSummary();
  for (const char* folder : {"findings", "findings.earlier"}) {
    std::error_code absent;
    for (const Path& file : std::filesystem::directory_iterator(out / folder, absent)) {
      const auto is_it = [&](const SearchFinding& finding) {
        return finding_file(out, finding.name) == file;
      };
      if (file.extension() != ".json" || !may_name_a_finding(file.stem()) ||
          std::ranges::any_of(listed.findings, is_it))
        continue;
      if (read_file(file).find(kFindingMark) == std::string::npos) refuse_to_replace(file);
    }
  }
}

void set_earlier_findings_aside(const Path& out) {
  if (!exists(out / kSummaryFile)) return;
  const Path aside = out / "findings.earlier";
  for (const SearchFinding& finding : read_summary(out).findings) {
    const Path file = finding_file(out, finding.name);
    if (!exists(file)) continue;
    make_directories(aside);
    rename(file, aside / file.filename());
  }
}

void write_summary(const Path& out, const SearchSummary& summary) {
  write_search_summary(out / kSummaryFile, summary);
}

std::vector<Path> find_searches(const Path& folder) {
  if (exists(folder / kSummaryFile)) return {folder};
  std::vector<Path> found;
  std::error_code no_folder;
  for (const Path& entry : std::set<Path>(std::filesystem::directory_iterator(folder, no_folder), {})) {
    if (is_directory(symlink_status(entry)))
      std::ranges::copy(find_searches(entry), std::back_inserter(found));
  }
  return found;
}

SearchSummary merge_searches(const std::vector<Path>& folders, const Path& out) {
  const SearchSummary first = read_summary(folders.front());
  SearchSummary merged{first.pool, first.engine, first.budgets, first.seed};
  std::map<std::string, std::pair<SearchFinding, std::string>> best;
  std::map<std::string, size_t> seen;
  for (const Path& folder : folders) {
    const SearchSummary summary = read_summary(folder);
    if (const std::string key = difference(summary, first); !key.empty())
      throw Error("{} and {} differ in their \"{}\", so their findings cannot be merged",
                  folders.front().string(), folder.string(), key);
    add_counts(summary, merged);
    for (const SearchFinding& finding : summary.findings) {
      seen[finding.name] += finding.seen;
      if (!best.contains(finding.name) || rank_of(finding) < rank_of(best[finding.name].first))
        best[finding.name] = {finding, read_file(finding_file(folder, finding.name))};
    }
  }

  claim_findings(out);
  make_directories(out / "findings");
  set_earlier_findings_aside(out);

  for (const auto& [name, kept] : best) {
    merged.findings.emplace_back(kept.first).seen = seen.at(name);
    write_whole(finding_file(out, name), kept.second);
  }
  write_summary(out, merged);
  return merged;
}

}  // namespace poolchaos
