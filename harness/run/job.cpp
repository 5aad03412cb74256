#include "harness/run/job.hpp"

#include "harness/base/error.hpp"
#include "harness/run/plan.hpp"

namespace poolchaos {

Path reference_driver(const std::string& connector) {
  if (connector != "mysql") return program_beside_us("poolchaos-reference");
  if (!exists(own_executable().parent_path() / "poolchaos-reference-oracle")) {
    throw Error("the reference pool was built without Oracle's libmysqlclient; run `scripts/install-mysql`");
  }
  return program_beside_us("poolchaos-reference-oracle");
}

Job Job::prepare(const Scenario& scenario, const LabOptions& options) {
  const Pool& pool = scenario.pools.front();
  return {scenario, options,
          pool.driver == "command" ? pool.command : Names{reference_driver(pool.connector)},
          prepare_installation(engine_named(scenario.engine()))};
}

std::string Job::to_line() const {
  Json line{{"scenario", scenario.source.json()},
            {"pcap", options.pcap},
            {"start_limit_s", to_seconds(options.start_limit)},
            {"driver", driver_command},
            {"server", installation.program.string()},
            {"data", installation.data.string()}};
  return to_text(line) + "\n";
}

Job Job::from_line(std::string_view line) {
  const Json fields = Json::parse(line);
  return {read_resolved(fields.at("scenario"), "scenario.json"),
          {fields.at("pcap"), from_seconds(fields.at("start_limit_s"))},
          fields.at("driver"),
          {fields.at("server").get<std::string>(), fields.at("data").get<std::string>()}};
}

}  // namespace poolchaos
