#include "reports/publish.hpp"

#include "harness/os/own_files.hpp"
#include "reports/comparison_text.hpp"
#include "reports/ranking_text.hpp"

namespace poolchaos {
namespace {

std::vector<Lead> ranking_lead(const Comparison& comparison) {
  const Names lines = ranking_lines(comparison);
  return lines.empty() ? std::vector<Lead>() : std::vector<Lead>{{"Which pool", lines}};
}

}  // namespace

void claim_page(const Path& file) {
  // Another page may have such a title, but hardly that policy before it.
  if (is_taken(file) && !begins_with_mark(file, "script-src 'unsafe-inline'\"><title>poolchaos "))
    refuse_to_replace(file);
}

void claim_comparison(const Path& out) {
  claim_page(out / "compare.html");
  // They are written only after the page.
  for (const char* name : {"compare.md", "compare.json"}) {
    if (is_taken(out / name) && !exists(out / "compare.html")) refuse_to_replace(out / name);
  }
}

void publish_answer(const Path& file, const std::string& title, const std::vector<Lead>& leads,
                    const std::vector<RunReport>& reports, const Comparison& comparison) {
  claim_page(file);
  write_whole(file, render_html(title, leads, reports, comparison));
}

void publish_report(const Path& out, const std::vector<RunReport>& reports, const Comparison& comparison) {
  publish_answer(out / "report.html", "poolchaos report",
                 comparison.ranking.ranked.size() > 1 ? ranking_lead(comparison) : std::vector<Lead>(),
                 reports, comparison);
}

void publish_comparison(const Path& out, const std::vector<RunReport>& reports,
                        const Comparison& comparison) {
  claim_comparison(out);
  make_directories(out);
  publish_answer(out / "compare.html", "poolchaos comparison", ranking_lead(comparison), reports, comparison);
  write_whole(out / "compare.md", render_markdown(comparison));
  write_whole(out / "compare.json", to_text(comparison_json(comparison), 2) + "\n");
}

}  // namespace poolchaos
