#include "harness/run/job.hpp"

#include "harness/base/error.hpp"
#include "harness/run/plan.hpp"
#include "harness/toolchains/toolchain.hpp"

namespace poolchaos {

Job Job::prepare(const Scenario& scenario, const LabOptions& options, int repeat) {
  const Pool& pool = scenario.pools.front();
  return {scenario,
          options,
          poolchaos::driver_command(pool, scenario.engine()),
          scenario.own_server_names().empty() ? Installation()
                                              : prepare_installation(engine_named(scenario.engine())),
          repeat,
          std::stoll(read_file("/proc/sys/kernel/pid_max"))};
}

std::string Job::to_line() const {
  Json line{{"scenario", scenario.source.json()},
            {"pcap", options.pcap},
            {"repeat", repeat},
            {"process_ids", process_ids},
            {"by_hand", options.by_hand},
            {"skip_unsupported", options.skip_unsupported},
            {"start_limit_s", to_seconds(options.start_limit)},
            {"driver", driver_command},
            {"server", installation.program.string()},
            {"data", installation.data.string()}};
  return to_text(line) + "\n";
}

Job Job::from_line(std::string_view line) {
  const Json fields = Json::parse(line);
  return {read_resolved(fields.at("scenario"), "scenario.json"),
          {.pcap = fields.at("pcap"),
           .skip_unsupported = fields.at("skip_unsupported"),
           .start_limit = from_seconds(fields.at("start_limit_s")),
           .by_hand = fields.at("by_hand")},
          fields.at("driver"),
          {fields.at("server").get<std::string>(), fields.at("data").get<std::string>()},
          fields.at("repeat"),
          fields.at("process_ids")};
}

}  // namespace poolchaos
