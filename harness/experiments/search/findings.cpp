#include "harness/experiments/search/findings.hpp"

#include <algorithm>
#include <set>

#include "harness/base/error.hpp"
#include "harness/base/pattern.hpp"
#include "harness/os/own_files.hpp"
#include "harness/scenario/check_kinds.hpp"
#include "harness/scenario/node.hpp"

namespace poolchaos {
namespace {

/// Adds the counts in `more` to those in `total`, at any depth.
void add_up(Json& total, const Json& more) {
  if (!more.is_object()) {
    total = (total.is_null() ? 0 : total.get<long long>()) + more.get<long long>();
    return;
  }
  for (const auto& [key, part] : more.items()) add_up(total[key], part);
}

/// Each is named after the kind of check that failed.
bool may_name_a_finding(const std::string& name) {
  return std::ranges::any_of(check_kinds(), [&](const CheckKind& kind) {
    return name.starts_with(replaced(kind.name, "_", "-") + "-");
  });
}

/// The least is the best to keep.
auto rank_of(const Json& finding) {
  return std::tuple(!finding.value("shrunk", false), -finding.value("repeated", 0),
                    finding.value("faults", 0), finding.value("calls", 0));
}

}  // namespace

Json read_summary(const Path& folder) {
  const Node summary(Document::load(folder / kSummaryFile));
  if (summary.at("version").json() != 1) summary.at("version").fail("this poolchaos reads version 1");
  for (const char* key : {"pool", "engine", "budgets", "runs", "faults"}) summary.at(key);
  for (const Node& finding : summary.at("findings").items()) {
    if (!Pattern("[a-z0-9-]+").matches(finding.at("name").text()))
      finding.at("name").fail("this is no name that a search gives");
  }
  return summary.json();
}

Path finding_file(const Path& out, const std::string& name) {
  return out / "findings" / (name + ".json");
}

void claim_findings(const Path& out) {
  if (is_taken(out / kSummaryFile) && !begins_with_mark(out / kSummaryFile, R"("hang_s":)"))
    refuse_to_replace(out / kSummaryFile);
  const Json listed = exists(out / kSummaryFile) ? read_summary(out).at("findings") : Json::array();
  for (const char* folder : {"findings", "findings.earlier"}) {
    std::error_code absent;
    for (const Path& file : std::filesystem::directory_iterator(out / folder, absent)) {
      const auto is_it = [&](const Json& finding) { return finding_file(out, finding.at("name")) == file; };
      if (file.extension() != ".json" || !may_name_a_finding(file.stem()) ||
          std::any_of(listed.begin(), listed.end(), is_it))
        continue;
      if (read_file(file).find(kFindingMark) == std::string::npos) refuse_to_replace(file);
    }
  }
}

void set_earlier_findings_aside(const Path& out) {
  if (!exists(out / kSummaryFile)) return;
  const Path aside = out / "findings.earlier";
  for (const Json summary = read_summary(out); const Json& finding : summary.at("findings")) {
    const Path file = finding_file(out, finding.at("name"));
    if (!exists(file)) continue;
    make_directories(aside);
    rename(file, aside / file.filename());
  }
}

void write_summary(const Path& out, const Json& summary) {
  write_whole(out / kSummaryFile, to_text(summary, 2) + "\n");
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

Json merge_searches(const std::vector<Path>& folders, const Path& out) {
  Json merged;
  std::map<std::string, std::pair<Json, std::string>> best;
  Json seen;
  for (const Path& folder : folders) {
    const Json summary = read_summary(folder);
    for (const char* key : {"version", "pool", "engine", "budgets", "seed"})
      merged.emplace(key, summary.value(key, Json()));
    for (const char* key : {"pool", "engine", "budgets"}) {
      if (summary.at(key) != merged.at(key))
        throw Error("{} and {} differ in their \"{}\", so their findings cannot be merged",
                    folders.front().string(), folder.string(), key);
    }
    for (const char* key : {"runs", "unjudged", "faults", "work"}) {
      merged.emplace(key, summary.value(key, Json()).is_number() ? Json(0) : Json::object());
      add_up(merged[key], summary.value(key, Json::object()));
    }
    merged["behaviours"] = std::max(merged.value("behaviours", 0), summary.value("behaviours", 0));
    for (const Json& finding : summary.at("findings")) {
      const std::string name = finding.at("name");
      add_up(seen[name], finding.at("seen"));
      if (!best.contains(name) || rank_of(finding) < rank_of(best[name].first))
        best[name] = {finding, read_file(finding_file(folder, name))};
    }
  }
  claim_findings(out);
  make_directories(out / "findings");
  set_earlier_findings_aside(out);
  merged["findings"] = Json::array();
  for (const auto& [name, kept] : best) {
    merged["findings"].emplace_back(kept.first)["seen"] = seen.at(name);
    write_whole(finding_file(out, name), kept.second);
  }
  write_summary(out, merged);
  return merged;
}

}  // namespace poolchaos
