#pragma once

#include "harness/result/search_summary.hpp"
#include "reports/html.hpp"

namespace poolchaos {

/// "24 scenarios drawn, 31 behaviours seen, 1 finding", from a search's summary.
std::string search_status(const SearchSummary& summary);

/// Its findings, whose scenarios are in `findings`, and what it covered.
std::string render_search(const SearchSummary& summary, const Path& findings);

/// The same, for its page.
std::vector<Lead> search_leads(const SearchSummary& summary, const Path& findings);

}  // namespace poolchaos
