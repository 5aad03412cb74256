#include "harness/scenario/subject_kinds.hpp"

namespace poolchaos {

const SubjectKind& subject_kind(const Pool& pool, const std::vector<Workload>& workloads) {
  using enum SubjectKind::Calls;
  static const std::vector<SubjectKind> kKinds{{.name = "service", .driver = "program", .calls = requests},
                                               {.name = "program", .driver = "program", .calls = waits},
                                               {.name = "pool",
                                                .calls = steps,
                                                .noun = "pool",
                                                .actor = "the pool or its driver",
                                                .log = "driver.log",
                                                .has_settings = true,
                                                .is_seen_on_the_wire = false,
                                                .reads_variables = false}};
  return *std::ranges::find_if(kKinds, [&](const SubjectKind& kind) {
    return (kind.driver.empty() || kind.driver == pool.driver) &&
           (kind.calls != requests || std::ranges::any_of(workloads, &Workload::is_http));
  });
}

}  // namespace poolchaos
