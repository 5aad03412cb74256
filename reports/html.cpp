#include "reports/html.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "harness/base/time.hpp"
#include "page_assets.hpp"
#include "reports/comparison_text.hpp"
#include "reports/markup.hpp"
#include "reports/proof_text.hpp"
#include "reports/summary.hpp"

namespace poolchaos {
namespace {

using Element = pugi::xml_node;

Element add_styled(Element parent, const char* name, const std::string& style, const std::string& text = "") {
  const Element node = add_element(parent, name, text);
  set_attribute(node, "class", style);
  return node;
}

/// A sign and a word, so that colour is never the only cue.
void add_verdict(Element parent, const std::string& verdict, bool as_expected) {
  const char* sign = verdict == "pass" ? "✓" : verdict == "fail" ? "✕" : "?";
  const char* remark = verdict == "fail" && as_expected    ? ", as expected"
                       : verdict == "pass" && !as_expected ? ", unexpectedly"
                                                           : "";
  add_styled(parent, "span", fmt::format("verdict {}{}", verdict, as_expected ? "" : " surprise"),
             fmt::format("{} {}{}", sign, verdict, remark));
}

bool has_idle_fault(const RunReport* run) {
  return !notes_of(run->result).empty() &&
         std::ranges::any_of(run->result.at("faults"),
                             [](const Json& fault) { return fault.at("hit") == false; });
}

void add_program_evidence(Element article, const Json& result) {
  if (!result.value("waits", Json::array()).empty()) {
    add_element(article, "h4", "The longest waits on the wire");
    const Element list = article.append_child("ul");
    for (const Json& wait : result.at("waits")) {
      add_element(
          list, "li",
          fmt::format("From {}, {}.", describe(from_seconds(std::max(wait.at("start_s").get<double>(), 0.0))),
                      wait.at("message").get<std::string>()));
    }
  }
  if (!result.contains("on_hang")) return;
  const Json& dump = result.at("on_hang");
  const Element details = article.append_child("details");
  add_element(details, "summary",
              fmt::format("During the hang, at {}: {} {}", describe(from_seconds(dump.at("began_s"))),
                          join(dump.at("command"), " "), dump.at("how").get<std::string>()));
  add_element(details, "pre", dump.at("output"));
}

class Page {
 public:
  Page(const std::vector<RunReport>& reports, const Comparison& comparison)
      : reports_(reports), comparison_(comparison) {}

  void fill(Element body, const std::string& title) {
    add_element(body, "h1", title);
    add_styled(body, "p", "quiet", summary_of(reports_));
    const Element remarks = add_styled(body, "ul", "remarks");
    for (const std::string& remark : comparison_remarks(comparison_)) add_element(remarks, "li", remark);
    add_matrix(body);
    for (const RunReport& report : reports_) {
      if (!report.error.empty())
        add_styled(body, "pre", "trouble", fmt::format("{} could not run: {}", report.title(), report.error));
      if (!report.why_skipped.empty())
        add_styled(body, "p", "quiet", fmt::format("{} was skipped: {}", report.title(), report.why_skipped));
    }
    for (const Contest& contest : comparison_.contests)
      add_contest(add_styled(body, "section", "scenario"), contest);
  }

 private:
  std::string anchor_of(const RunReport& report) const {
    return fmt::format("run-{}", &report - reports_.data());
  }

  /// A column for each pool, unless most scenarios have pools of their own; then each cell names its pool.
  void add_matrix(Element body) const {
    Names pools;
    size_t widest = 0;
    for (const Contest& contest : comparison_.contests) {
      widest = std::max(widest, contest.contenders.size());
      for (const Contender& contender : contest.contenders) {
        if (!contains(pools, contender.pool)) pools.push_back(contender.pool);
      }
    }
    const bool has_columns = pools.size() <= widest + 2;
    Element table = add_styled(add_styled(body, "div", "wide"), "table", "matrix");
    const Element heading = table.append_child("tr");
    add_element(heading, "th", "scenario");
    for (const std::string& pool : has_columns ? pools : Names{"pools"})
      set_attribute(add_element(heading, "th", pool), "colspan", std::to_string(has_columns ? 1 : widest));
    for (const Contest& contest : comparison_.contests) {
      Element row = table.append_child("tr");
      add_element(row, "th", contest.scenario);
      std::vector<Element> cells(has_columns ? pools.size() : widest);
      for (Element& cell : cells) cell = row.append_child("td");
      for (size_t position = 0; const Contender& contender : contest.contenders) {
        Element link =
            cells[has_columns ? std::ranges::find(pools, contender.pool) - pools.begin() : position++]
                .append_child("a");
        set_attribute(link, "href", "#" + anchor_of(*contender.runs.front()));
        if (!has_columns) add_element(link, "div", contender.pool);
        add_verdict(link, contender.verdict, std::ranges::all_of(contender.runs, [](const RunReport* run) {
                      return run->result.at("as_expected") == true;
                    }));
        add_styled(link, "span", "quiet",
                   fmt::format(" longest {}{}", describe(from_seconds(contender.longest_s.back())),
                               contender.hung > 0 ? ", hung" : ""));
        if (std::ranges::any_of(contender.runs, has_idle_fault))
          add_styled(link, "div", "note", "a fault hit nothing");
      }
    }
  }

  void add_contest(Element section, const Contest& contest) const {
    add_element(section, "h2", contest_title(contest));
    add_element(section, "p", contest.contenders.front().runs.front()->inputs.value("description", ""));
    if (contest.clock == "warp")
      add_styled(
          section, "p", "quiet",
          "On the warp clock, timeouts and their order carry over to real machines; latencies do not.");
    Element table = add_styled(add_styled(section, "div", "wide"), "table", "figures");
    for (const Names& cells : contest_table(contest)) {
      const Element row = table.append_child("tr");
      for (const std::string& cell : cells)
        add_element(row, row == table.first_child() || row.first_child().empty() ? "th" : "td", cell);
    }
    for (const Contender& contender : contest.contenders) {
      // Of repeats, the first that came out each way is enough.
      std::set<std::string> shown;
      for (const RunReport* run : contender.runs) {
        std::string verdicts;
        for (const Json& check : run->result.at("checks")) verdicts += check.at("verdict").get<std::string>();
        if (shown.insert(verdicts).second) add_run(section.append_child("article"), *run);
      }
    }
  }

  void add_run(Element article, const RunReport& report) const {
    set_attribute(article, "id", anchor_of(report));
    add_verdict(add_element(article, "h3", report.title() + " "), report.result.at("verdict"),
                report.result.at("as_expected"));
    for (const std::string& note : notes_of(report.result))
      add_styled(article, "p", "note", "Note: " + note + ".");
    for (const std::string& diagnosis : diagnoses_of(report.result))
      add_styled(article, "p", "diagnosis", diagnosis);
    if (const Names lines = proof_lines(report.result); !lines.empty()) {
      const Element list = add_styled(article, "ul", "proof");
      for (const std::string& line : lines) add_element(list, "li", line);
    }
    for (const std::string& warning : report.result.value("warnings", Names()))
      add_styled(article, "p", "quiet", "Warning: " + warning);
    if (!report.timeline.empty()) {
      const Element figure = add_styled(article, "figure", "timeline");
      add_element(figure, "noscript", "The timeline needs scripts.");
      set_attribute(add_styled(figure, "div", "data", report.timeline), "hidden", "");
    }
    Element checks = add_styled(article, "table", "checks");
    for (const Json& check : report.result.at("checks")) {
      Element row = checks.append_child("tr");
      add_verdict(row.append_child("td"), check.at("verdict"), check.at("verdict") == check.at("expected"));
      add_element(row, "th", check.at("name"));
      add_element(row, "td", check.at("message"));
    }
    add_program_evidence(article, report.result);
    Json ran;
    for (const char* key : {"driver", "effective", "environment", "servers", "kernel", "sysctl", "shaper",
                            "seed", "poolchaos"}) {
      if (report.result.contains(key)) ran[key] = report.result.at(key);
    }
    const Element details = article.append_child("details");
    add_element(details, "summary", "Versions and settings");
    add_element(details, "pre", to_text(ran, 2));
  }

  const std::vector<RunReport>& reports_;
  const Comparison& comparison_;
};

}  // namespace

std::string render_html(const std::string& title, const std::vector<RunReport>& reports,
                        const Comparison& comparison) {
  pugi::xml_document document;
  Page(reports, comparison).fill(document.append_child("main"), title);
  std::ostringstream body;
  document.save(body, "",
                pugi::format_raw | pugi::format_no_declaration | pugi::format_no_empty_element_tags);
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><meta name=\"viewport\" "
      "content=\"width=device-width\">"
      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; "
      "script-src 'unsafe-inline'\">"
      "<title>{}</title><style>{}</style></head>\n<body>{}\n<script>{}</script></body></html>\n",
      title, kPageStyle, body.str(), kPageScript);
}

}  // namespace poolchaos
