#include "harness/host/plan.hpp"

namespace poolchaos {

Names known_failures(const Node& file, const Scenario& scenario, const std::string& pool) {
  file.allow({"version", "description", "expect_fail"});
  read_version(file);
  std::optional<Node> list = file.at("expect_fail").find(scenario.name);
  if (list && list->json().is_object()) list = list->find(pool);
  Names names;
  for (const Node& item : list ? list->items() : std::vector<Node>())
    names.push_back(scenario.find_check(item, pool));
  return names;
}

}  // namespace poolchaos
