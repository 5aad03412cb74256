#pragma once

#include "harness/project/source_tree.hpp"
#include "harness/result/run_report.hpp"
#include "harness/result/service_audit.hpp"

namespace poolchaos {

/// Reads the histories of a service's runs, and groups their failed checks by cause.
ServiceAudit examine_service(const std::vector<RunReport>& runs, Duration hang_budget,
                             const SourceTree& code);

/// A file for --expect that accepts all that failed in those runs.
Json as_known_failures(const std::vector<RunReport>& runs);

}  // namespace poolchaos
