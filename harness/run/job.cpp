#include "harness/run/job.hpp"

#include "harness/base/error.hpp"
#include "harness/run/plan.hpp"

namespace poolchaos {

Path reference_driver() {
  return program_beside_us("poolchaos-reference");
}

Job Job::prepare(const Scenario& scenario, const LabOptions& options) {
  const Pool& pool = scenario.pools.front();
  Job job{scenario, options, pool.driver == "command" ? pool.command : Names{reference_driver()}};
  for (const ServerSpec& server : scenario.servers) {
    if (!job.installations.contains(server.engine)) {
      job.installations[server.engine] = prepare_installation(engine_named(server.engine));
    }
  }
  return job;
}

std::string Job::to_line() const {
  Json line{{"scenario", scenario.source.json()},
            {"pcap", options.pcap},
            {"start_limit_s", to_seconds(options.start_limit)},
            {"driver", driver_command}};
  for (const auto& [engine, installation] : installations) {
    line["installations"][engine] = {installation.program.string(), installation.data.string()};
  }
  return to_text(line) + "\n";
}

Job Job::from_line(std::string_view line) {
  const Json fields = Json::parse(line);
  Job job{read_resolved(fields.at("scenario"), "scenario.json"),
          {fields.at("pcap"), from_seconds(fields.at("start_limit_s"))},
          fields.at("driver")};
  for (const auto& [engine, paths] : fields.at("installations").items()) {
    job.installations[engine] = {paths.at(0).get<std::string>(), paths.at(1).get<std::string>()};
  }
  return job;
}

}  // namespace poolchaos
