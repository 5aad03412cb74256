#include "harness/scenario/scenario.hpp"
#include "harness/scenario/types.hpp"

namespace poolchaos {

Json KnownFailure::json() const {
  return ceiling ? Json{{"check", check}, {"at_most", written(*ceiling)}} : Json(check);
}

Type known_failure_type() {
  using namespace types;
  return either(Json::value_t::string, kText,
                object({{"check", kText, "", kRequired},
                        {"at_most", kLength, "A longer hang or recovery is not the known one.", kRequired}}));
}

KnownFailure read_known_failure(const Node& item, const Scenario& scenario, const std::string& pool) {
  known_failure_type().read(item);
  if (item.json().is_string()) return {scenario.find_check(item, pool)};
  KnownFailure known{scenario.find_check(item.at("check"), pool), item.at("at_most").duration()};
  for (const CheckSpec& check : scenario.checks) {
    if (check.name != known.check || !check.applies_to(pool)) continue;
    if (!contains({"bounded", "recovers"}, check.kind->name))
      item.at("at_most").fail(R"(goes with a check of the kind "bounded" or "recovers")");
    if (const Duration limit = check.source.at("within").duration(); known.ceiling <= limit)
      item.at("at_most").fail(fmt::format("is not above the check's own limit of {}", describe(limit)));
  }
  return known;
}

}  // namespace poolchaos
