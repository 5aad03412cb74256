#include "reports/publish.hpp"

#include "reports/comparison_text.hpp"
#include "reports/html.hpp"

namespace poolchaos {

void publish_report(const Path& out, const std::vector<RunReport>& reports, const Comparison& comparison) {
  write_whole(out / "report.html", render_html("poolchaos report", reports, comparison));
}

void publish_comparison(const Path& out, const std::vector<RunReport>& reports,
                        const Comparison& comparison) {
  make_directories(out);
  write_whole(out / "compare.html", render_html("poolchaos comparison", reports, comparison));
  write_whole(out / "compare.md", render_markdown(comparison));
  write_whole(out / "compare.json", to_text(comparison_json(comparison), 2) + "\n");
}

}  // namespace poolchaos
